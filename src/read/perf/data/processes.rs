//! What each process had mapped at each moment.
//!
//! Records are in order only within one CPU. Sorting the few that change a process, and looking
//! samples up by time, spares sorting and holding the samples.

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::modules::{Identity, MappedFile};
use super::records::{self, Record};
use crate::binary::BuildId;
use crate::platform::module::module_name;
use crate::read::bytes::Bytes;
use crate::samples::ModuleId;
use crate::samples::intern::{Set, intern};

const MISC_DATA: u16 = 1 << 13;
pub const MISC_EXEC: u16 = 1 << 13;
/// Marks the forks that perf makes up for processes that were already running.
const MISC_FORK_EXEC: u16 = 1 << 13;
const MISC_BUILD_ID: u16 = 1 << 14;
/// How many mappings and forks are searched for an address, latest first.
const MAX_SEARCH: usize = 16_384;

#[derive(Default)]
pub struct History {
    changes: Vec<(u64, u32, Change)>,
    files: Set<MappedFile>,
    /// The name and address of the symbol by which perf marks where the kernel was loaded.
    pub kernel_anchor: Option<(Box<[u8]>, u64)>,
    pub kernel_build_id: Option<BuildId>,
}

enum Change {
    Map(Mapping),
    Fork { parent: u32 },
    Name { command: Arc<str>, is_exec: bool },
}

#[derive(Clone, PartialEq)]
struct Mapping {
    addresses: Range<u64>,
    offset: u64,
    /// Until the history is replayed, an index into its own files.
    module: ModuleId,
}

impl History {
    /// Takes in a record if it is one that changes a process.
    pub fn add(&mut self, record: &Record, time: u64) -> Option<()> {
        let mut body = Bytes(record.body);
        let (pid, change) = match record.kind {
            records::MMAP | records::MMAP2 => return self.add_mapping(record, time),
            records::FORK => match (body.u32()?, body.u32()?) {
                (pid, parent) if pid == parent || record.misc & MISC_FORK_EXEC != 0 => {
                    return Some(());
                }
                (pid, parent) => (pid, Change::Fork { parent }),
            },
            records::COMM => match (body.u32()?, body.u32()?) {
                (pid, tid) if pid != tid => return Some(()),
                (pid, _) => {
                    let command = String::from_utf8_lossy(body.until_nul()).into();
                    (
                        pid,
                        Change::Name {
                            command,
                            is_exec: record.misc & MISC_EXEC != 0,
                        },
                    )
                }
            },
            _ => return Some(()),
        };
        self.changes.push((time, pid, change));
        Some(())
    }

    fn add_mapping(&mut self, record: &Record, time: u64) -> Option<()> {
        let mut body = Bytes(record.body);
        let (pid, _tid) = (body.u32()?, body.u32()?);
        let (start, length, offset) = (body.u64()?, body.u64()?, body.u64()?);
        let mut identity = Identity::Unknown;
        if record.kind == records::MMAP2 {
            let mut fields = Bytes(body.take(32)?);
            identity = if record.misc & MISC_BUILD_ID != 0 {
                let size = fields.u32()? & 0xff;
                BuildId::new(fields.take(size.into())?).map_or(identity, Identity::Build)
            } else {
                let (_device, number, generation) = (fields.u64()?, fields.u64()?, fields.u64()?);
                Identity::Inode { number, generation }
            };
        }
        let path = body.until_nul();
        if let Some(symbol) = path.strip_prefix(b"[kernel.kallsyms]") {
            self.kernel_anchor = Some((symbol.into(), offset));
            if let Identity::Build(id) = identity {
                self.kernel_build_id = Some(id);
            }
        } else if !record.is_in_kernel()
            && record.misc & MISC_DATA == 0
            && !path.starts_with(b"//anon")
        {
            let module = intern(
                &mut self.files,
                MappedFile {
                    path: path.into(),
                    identity,
                },
            );
            let addresses = start..start.saturating_add(length);
            self.changes.push((
                time,
                pid,
                Change::Map(Mapping {
                    addresses,
                    offset,
                    module,
                }),
            ));
        }
        Some(())
    }

    /// `module_of` numbers each file that was mapped.
    pub fn replay(&mut self, mut module_of: impl FnMut(MappedFile) -> ModuleId) -> Processes {
        self.changes.sort_by_key(|(time, ..)| *time);
        let modules = self.files.drain(..).map(|file| {
            let name: Arc<str> = module_name(&String::from_utf8_lossy(&file.path)).into();
            (module_of(file), name)
        });
        let modules: Vec<_> = modules.collect();
        let mut processes = Processes::default();
        for (time, pid, change) in self.changes.drain(..) {
            processes.apply(time, pid, change, &modules);
        }
        processes
    }
}

#[derive(Default)]
pub struct Processes {
    images: Vec<Image>,
    /// For each process, its images and when each began.
    by_pid: FxHashMap<u32, Vec<(u64, u32)>>,
}

/// A process from its fork or exec to its next exec.
#[derive(Default)]
struct Image {
    command: Option<Arc<str>>,
    /// The first file that an exec maps. Unlike the command it is whole, and for a script it is the shell.
    executable: Option<Arc<str>>,
    inherited: Option<View>,
    mappings: Vec<(u64, Mapping)>,
}

/// A process's memory at one moment: an image and how many of its mappings were made by then.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct View {
    image: u32,
    mappings: u32,
}

impl Processes {
    pub fn view(&self, pid: u32, time: u64) -> Option<View> {
        let images = self.by_pid.get(&pid)?;
        let begun = images.partition_point(|(since, _)| *since <= time);
        let (_, image) = images[begun.saturating_sub(1)];
        let mappings = &self.images[image as usize].mappings;
        let mappings = mappings.partition_point(|(since, _)| *since <= time) as u32;
        Some(View { image, mappings })
    }

    pub fn program(&self, view: View) -> Option<Arc<str>> {
        let image = &self.images[view.image as usize];
        image.executable.clone().or_else(|| image.command.clone())
    }

    /// The file mapped at `address`, and the offset in it.
    pub fn locate(&self, view: View, address: u64) -> Option<(ModuleId, u64)> {
        let ancestry = std::iter::successors(Some(view), |view| {
            self.images[view.image as usize].inherited
        });
        let mappings = ancestry.take(MAX_SEARCH).flat_map(|view| {
            self.images[view.image as usize].mappings[..view.mappings as usize]
                .iter()
                .rev()
        });
        let (_, found) = mappings
            .take(MAX_SEARCH)
            .find(|(_, mapping)| mapping.addresses.contains(&address))?;
        Some((
            found.module,
            (address - found.addresses.start).wrapping_add(found.offset),
        ))
    }

    fn apply(&mut self, time: u64, pid: u32, change: Change, modules: &[(ModuleId, Arc<str>)]) {
        match change {
            Change::Fork { parent } => {
                let inherited = self.view(parent, time);
                let executable = inherited.and_then(|view| self.program(view));
                self.begin(
                    time,
                    pid,
                    Image {
                        executable,
                        inherited,
                        ..Image::default()
                    },
                );
            }
            Change::Name { command, is_exec } => {
                if is_exec {
                    self.begin(time, pid, Image::default());
                }
                self.current(time, pid).command = Some(command);
            }
            Change::Map(mut mapping) => {
                let image = self.current(time, pid);
                let (module, name) = &modules[mapping.module as usize];
                mapping.module = *module;
                image.executable.get_or_insert_with(|| name.clone());
                // A plugin that is loaded over and over lands in the same place.
                if image
                    .mappings
                    .last()
                    .is_none_or(|(_, last)| *last != mapping)
                {
                    image.mappings.push((time, mapping));
                }
            }
        }
    }

    fn begin(&mut self, time: u64, pid: u32, image: Image) {
        self.by_pid
            .entry(pid)
            .or_default()
            .push((time, self.images.len() as u32));
        self.images.push(image);
    }

    fn current(&mut self, time: u64, pid: u32) -> &mut Image {
        if !self.by_pid.contains_key(&pid) {
            self.begin(time, pid, Image::default());
        }
        let (_, image) = self.by_pid[&pid][self.by_pid[&pid].len() - 1];
        &mut self.images[image as usize]
    }
}
