//! Outlives the signals that are meant for the program, and sees that it gets each of them once.
//!
//! A terminal, `timeout` or Slurm signals the program too, while `kill PID` reaches only the
//! recorder. Nothing in a signal tells which it was, so an idle process in the same group bears witness.

use std::io::{self, Read, Write};
use std::os::fd::{AsRawFd, RawFd};
use std::os::unix::net::UnixStream;
use std::sync::atomic::{AtomicBool, AtomicI32, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use std::{mem, ptr};

use libc::{
    SIGALRM, SIGCHLD, SIGCONT, SIGHUP, SIGINT, SIGPIPE, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2,
    SIGXCPU, SIGXFSZ, c_int, pid_t,
};

const INTERRUPTIONS: [c_int; 5] = [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXCPU];
const MESSAGES: [c_int; 3] = [SIGUSR1, SIGUSR2, SIGALRM];
/// These concern the recorder: the program's end, `fg` after Ctrl-Z, and a recording larger than `ulimit -f`.
const OWN: [c_int; 3] = [SIGCHLD, SIGCONT, SIGXFSZ];
/// Slurm signals the processes of a job one by one.
const WITNESS_PATIENCE_NANOSECONDS: i64 = 20_000_000;

/// Where the handler writes the number of each signal.
static SENDER: AtomicI32 = AtomicI32::new(-1);
static WAS_CONTINUED: AtomicBool = AtomicBool::new(false);
/// Handlers belong to the whole process, so recordings take turns.
static TURN: Mutex<()> = Mutex::new(());

/// Rust ignores `SIGPIPE` before `main`, and gives children the default, whatever this process was given.
static INHERITED_IGNORED_PIPE: AtomicBool = AtomicBool::new(false);

// SAFETY: the loader calls the functions of this section, and this one needs nothing of Rust's runtime.
#[unsafe(link_section = ".init_array")]
#[used]
static BEFORE_MAIN: extern "C" fn() = {
    extern "C" fn remember() {
        let is_ignored = action_of(SIGPIPE).sa_sigaction == libc::SIG_IGN;
        INHERITED_IGNORED_PIPE.store(is_ignored, Ordering::Relaxed);
    }
    remember
};

fn action_of(signal: c_int) -> libc::sigaction {
    // SAFETY: zeroes are a valid `sigaction`, which the call only fills.
    unsafe {
        let mut action = mem::zeroed();
        libc::sigaction(signal, ptr::null(), &mut action);
        action
    }
}

pub struct Signals {
    previous: Vec<(c_int, libc::sigaction)>,
    receiver: UnixStream,
    _sender: UnixStream,
    witness: Witness,
    _turn: MutexGuard<'static, ()>,
}

extern "C" fn note(signal: c_int) {
    WAS_CONTINUED.fetch_or(signal == SIGCONT, Ordering::Relaxed);
    let byte = [signal as u8];
    // SAFETY: `write` may be called in a handler, and reads only the one byte. `errno` is this thread's own.
    unsafe {
        // The code that was interrupted may be about to read it.
        let errno = *libc::__errno_location();
        libc::write(SENDER.load(Ordering::Relaxed), byte.as_ptr().cast(), 1);
        *libc::__errno_location() = errno;
    }
}

impl Signals {
    /// `obituary` goes to standard error if this process is killed meanwhile.
    pub fn catch(obituary: &str) -> io::Result<Self> {
        let turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
        let witness = Witness::start(obituary)?;
        let (sender, receiver) = UnixStream::pair()?;
        sender.set_nonblocking(true)?;
        receiver.set_nonblocking(true)?;
        SENDER.store(sender.as_raw_fd(), Ordering::Relaxed);
        // SAFETY: zeroes are a valid `sigaction`, and the handler is safe at any moment.
        let handle = |&signal| unsafe {
            let (old, mut new) = (action_of(signal), mem::zeroed::<libc::sigaction>());
            new.sa_sigaction = note as *const () as usize;
            new.sa_flags = libc::SA_RESTART;
            // What `nohup` ignores stays ignored.
            if old.sa_sigaction != libc::SIG_IGN || signal == SIGCHLD {
                libc::sigaction(signal, &new, ptr::null_mut());
            }
            (signal, old)
        };
        let caught = INTERRUPTIONS.iter().chain(&MESSAGES).chain(&OWN);
        let pipe = INHERITED_IGNORED_PIPE.load(Ordering::Relaxed);
        let pipe = pipe.then(|| (SIGPIPE, action_of(SIGPIPE)));
        Ok(Self {
            previous: caught.map(handle).chain(pipe).collect(),
            receiver,
            _sender: sender,
            witness,
            _turn: turn,
        })
    }

    /// Puts back the handling that was there before. It may be called between `fork` and `exec`.
    pub fn restorer(&self) -> impl Fn() + Send + Sync + 'static {
        let previous = self.previous.clone();
        move || {
            for (signal, action) in &previous {
                // SAFETY: this puts back what `sigaction` gave out.
                unsafe { libc::sigaction(*signal, action, ptr::null_mut()) };
            }
        }
    }

    /// It becomes readable with each signal, and when the program ends.
    pub fn descriptor(&self) -> RawFd {
        self.receiver.as_raw_fd()
    }

    /// Whether the recorder was suspended since the last call, as it is together with the program.
    pub fn was_suspended(&self) -> bool {
        WAS_CONTINUED.swap(false, Ordering::Relaxed)
    }

    /// The signals for the program that came since the last call.
    pub fn take(&mut self) -> Vec<c_int> {
        let mut numbers = [0; 64];
        let count = self.receiver.read(&mut numbers).unwrap_or(0);
        let signals = numbers[..count].iter().map(|number| c_int::from(*number));
        signals.filter(|signal| !OWN.contains(signal)).collect()
    }

    /// Hands new signals on. Gives the first that asks the program to stop.
    pub fn relay(&mut self, program: pid_t) -> Option<c_int> {
        let mut signals = self.take();
        signals.dedup();
        for &signal in &signals {
            // SAFETY: these calls touch no memory.
            let is_in_group = unsafe { libc::getpgid(program) == libc::getpgrp() };
            if self.witness.got(signal) && is_in_group {
                // `timeout` signals its child and then the group, which the kernel makes one signal.
                self.take_repeat(signal);
            } else {
                // SAFETY: the program has not been waited for, so the number is still its own.
                unsafe { libc::kill(program, signal) };
            }
        }
        signals.retain(|signal| INTERRUPTIONS.contains(signal));
        signals.first().copied()
    }

    fn take_repeat(&mut self, repeated: c_int) {
        let others = self.take().into_iter().filter(|signal| *signal != repeated);
        others.chain([SIGCHLD]).for_each(|signal| note(signal));
    }
}

impl Drop for Signals {
    fn drop(&mut self) {
        self.restorer()();
        // A handler that has begun on another thread must not write to whatever gets this number next.
        SENDER.store(-1, Ordering::Relaxed);
    }
}

/// It blocks all signals, and says on request whether one is waiting. It ends with the recorder.
struct Witness {
    pid: pid_t,
    line: UnixStream,
}

impl Witness {
    fn start(obituary: &str) -> io::Result<Self> {
        let (line, far_end) = UnixStream::pair()?;
        line.set_read_timeout(Some(Duration::from_secs(1)))?;
        // SAFETY: the child makes only system calls, so it needs no lock that another thread held.
        match unsafe { libc::fork() } {
            ..0 => Err(io::Error::last_os_error()),
            0 => {
                drop(line);
                Self::serve(far_end, obituary)
            }
            pid => Ok(Self { pid, line }),
        }
    }

    fn serve(mut line: UnixStream, obituary: &str) -> ! {
        // SAFETY: zeroes are a valid set, and the calls only read their arguments or fill the set.
        let mut set = unsafe {
            let mut set = mem::zeroed();
            libc::sigfillset(&mut set);
            libc::sigprocmask(libc::SIG_BLOCK, &set, ptr::null_mut());
            // A signal for every process of the recorder's name must not look like one for the group.
            libc::prctl(libc::PR_SET_NAME, c"signal-witness".as_ptr());
            set
        };
        let patience = libc::timespec {
            tv_sec: 0,
            tv_nsec: WITNESS_PATIENCE_NANOSECONDS,
        };
        let mut signal = [0];
        while line.read_exact(&mut signal).is_ok() {
            // SAFETY: as above.
            let has_come = unsafe {
                libc::sigemptyset(&mut set);
                libc::sigaddset(&mut set, signal[0].into());
                libc::sigtimedwait(&set, ptr::null_mut(), &patience) > 0
            };
            let _ = line.write_all(&[has_come.into()]);
        }
        // A recorder that ends by itself kills the witness before it hangs up.
        // SAFETY: this only reads the text, and ends the process without running anything of the recorder's.
        unsafe {
            libc::write(
                libc::STDERR_FILENO,
                obituary.as_ptr().cast(),
                obituary.len(),
            );
            libc::_exit(0)
        }
    }

    fn got(&mut self, signal: c_int) -> bool {
        let mut answer = [0];
        let asked = self.line.write_all(&[signal as u8]);
        asked
            .and_then(|()| self.line.read_exact(&mut answer))
            .is_ok()
            && answer == [1]
    }
}

impl Drop for Witness {
    fn drop(&mut self) {
        // SAFETY: the process is our child, and has not been waited for.
        unsafe {
            libc::kill(self.pid, libc::SIGKILL);
            libc::waitpid(self.pid, ptr::null_mut(), 0);
        }
    }
}
