//! Tells the profiled program from the commands that started it.

use super::tally::Tally;
use crate::platform::command::{IDLE_TASK, is_launcher};

/// With less of the samples than this, what ran beneath the launchers was only a helper of theirs.
const MIN_PROGRAM_PART: f64 = 0.1;

/// For each task, whether its samples count. The idle task's do only when there are no others.
pub fn counted_tasks(tally: &Tally) -> Vec<bool> {
    let (mut program, mut busy) = (0.0, 0.0);
    for (task, activity) in tally
        .tasks
        .iter()
        .filter(|(task, _)| &*task.command != IDLE_TASK)
    {
        busy += activity.weight;
        if !is_launcher(&task.command) {
            program += activity.weight;
        }
    }
    let has_program = program > 0.0 && program >= MIN_PROGRAM_PART * busy;
    let counts = |command: &str| match has_program {
        true => !is_launcher(command),
        false => command != IDLE_TASK || busy == 0.0,
    };
    tally
        .tasks
        .keys()
        .map(|task| counts(&task.command))
        .collect()
}
