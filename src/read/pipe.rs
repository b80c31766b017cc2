//! Reads a pipe without holding up the program that writes into it.

use std::io::{self, Read};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd};
use std::time::Duration;

/// The most that Linux gives an ordinary user.
const PIPE_BYTES: usize = 1 << 20;
/// No writer fills the pipe in this time.
const PAUSE: Duration = Duration::from_micros(200);

/// A reader that waits on an empty pipe is woken for every few kilobytes, at the writer's cost.
/// So this one pauses once it has emptied the pipe. Any other stream is read as it is.
pub struct Pipe<R> {
    stream: R,
    is_wide: bool,
    is_drained: bool,
    bytes_read: usize,
}

impl<R: AsFd> Pipe<R> {
    pub fn new(stream: R) -> Self {
        Self {
            is_wide: widen(stream.as_fd()),
            is_drained: false,
            bytes_read: 0,
            stream,
        }
    }
}

impl<R: Read> Read for Pipe<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.is_wide && self.is_drained && self.bytes_read > PIPE_BYTES {
            std::thread::sleep(PAUSE);
        }
        let length = self.stream.read(buffer)?;
        self.is_drained = length < buffer.len().min(PIPE_BYTES / 4);
        self.bytes_read += length;
        Ok(length)
    }
}

fn widen(stream: BorrowedFd) -> bool {
    let size = PIPE_BYTES as libc::c_int;
    // SAFETY: the descriptor is open, and the request takes a number. It fails on all but a pipe.
    unsafe { libc::fcntl(stream.as_raw_fd(), libc::F_SETPIPE_SZ, size) >= size }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    #[test]
    fn all_that_is_written_arrives_in_order() {
        let sent = Vec::from_iter((0..3 * PIPE_BYTES).map(|at| (at % 251) as u8));
        let (reader, mut writer) = io::pipe().unwrap();
        let mut received = Vec::new();
        std::thread::scope(|scope| {
            let mut parts = sent.chunks(4000);
            scope.spawn(move || parts.try_for_each(|part| writer.write_all(part)));
            Pipe::new(reader).read_to_end(&mut received).unwrap();
        });
        assert!(received == sent);
    }
}
