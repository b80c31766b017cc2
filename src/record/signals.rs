//! Hands the signals that this process gets to the recorded program, and outlives it.

use std::process::{Child, ExitStatus};
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use std::{fs, io, mem, ptr, thread};

use libc::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, c_int};

const FORWARDED: [c_int; 6] = [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2];
const POLL: Duration = Duration::from_millis(20);

/// One bit for each signal that is still to be handed on.
static PENDING: AtomicU32 = AtomicU32::new(0);
/// The bit of no signal. It stands for those from the terminal, which the program gets itself.
const FROM_TERMINAL: c_int = 0;
/// Handlers belong to the whole process, so recordings take turns.
static TURN: Mutex<()> = Mutex::new(());

pub(super) struct Forwarder {
    previous: Vec<(c_int, libc::sigaction)>,
    _turn: MutexGuard<'static, ()>,
}

extern "C" fn note(signal: c_int, info: *mut libc::siginfo_t, _: *mut libc::c_void) {
    // SAFETY: with `SA_SIGINFO` the kernel passes a valid `siginfo_t`.
    let is_from_terminal = unsafe { (*info).si_code } == libc::SI_KERNEL && signal != SIGHUP;
    PENDING.fetch_or(
        1 << if is_from_terminal {
            FROM_TERMINAL
        } else {
            signal
        },
        Ordering::Relaxed,
    );
}

impl Forwarder {
    pub fn install() -> Self {
        let turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
        PENDING.store(0, Ordering::Relaxed);
        // SAFETY: zeroes are a valid `sigaction`, and the handler only touches an atomic.
        let handle = |signal| unsafe {
            let [mut old, mut new]: [libc::sigaction; 2] = mem::zeroed();
            new.sa_sigaction = note as *const () as usize;
            new.sa_flags = libc::SA_SIGINFO | libc::SA_RESTART;
            libc::sigaction(signal, ptr::null(), &mut old);
            // What `nohup` ignores stays ignored, for the program too.
            if old.sa_sigaction != libc::SIG_IGN {
                libc::sigaction(signal, &new, ptr::null_mut());
            }
            (signal, old)
        };
        Self {
            previous: FORWARDED.map(handle).into(),
            _turn: turn,
        }
    }

    pub fn has_pending(&self) -> bool {
        PENDING.load(Ordering::Relaxed) != 0
    }

    pub fn wait(&mut self, mut perf: Child) -> io::Result<ExitStatus> {
        loop {
            if let Some(status) = perf.try_wait()? {
                return Ok(status);
            }
            let pending = PENDING.swap(0, Ordering::Relaxed);
            for signal in FORWARDED
                .into_iter()
                .filter(|signal| pending & 1 << signal != 0)
            {
                // SAFETY: `kill` touches no memory.
                unsafe { libc::kill(program_of(perf.id()), signal) };
            }
            thread::sleep(POLL);
        }
    }
}

impl Drop for Forwarder {
    fn drop(&mut self) {
        for (signal, action) in &self.previous {
            // SAFETY: this puts back what `sigaction` gave out.
            unsafe { libc::sigaction(*signal, action, ptr::null_mut()) };
        }
    }
}

/// perf's child, since perf would turn every signal into `SIGTERM`; perf itself if it has none.
fn program_of(perf: u32) -> libc::pid_t {
    let children =
        fs::read_to_string(format!("/proc/{perf}/task/{perf}/children")).unwrap_or_default();
    children
        .split_whitespace()
        .find_map(|pid| pid.parse().ok())
        .unwrap_or(perf as libc::pid_t)
}
