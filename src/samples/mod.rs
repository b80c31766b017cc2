//! Turns the samples of any profiler into the profile model.
//!
//! A reader adds stacks of [`Point`]s to a [`Tally`], with their raw weights. [`Samples`] makes
//! percentages of those, and [`Assembled`] functions, lines and call paths. Where the reader has
//! found the binaries, [`loops`] adds what their machine code shows.

mod assemble;
mod counts;
pub mod intern;
pub mod landmarks;
mod launcher;
pub mod loops;
mod off_cpu;
mod point;
mod shares;
mod sharing;
mod snapshots;
mod successors;
mod tally;
mod threads;

pub use assemble::Assembled;
pub use off_cpu::{OffCpu, Pauses};
pub use point::{Address, ModuleId, Point, PointId};
pub use shares::{Clock, Facts, Recording, Samples, Stack, loss_part, no_samples};
pub use snapshots::Snapshots;
pub use tally::{Activity, MAX_DEPTH, RecordingId, Tally, Task, TaskId};
pub use threads::ThreadKey;
