//! What a report says about a run as a whole.

use super::label::file_name;
use crate::profile::Context;

/// Takes what a page's title, or a `NAME=value` line of its environment, says.
pub fn read_line(context: &mut Context, line: &str) {
    if let Some((name, value)) = line.split_once('=') {
        context.environment.offer(name, value);
        return;
    }
    context.is_one_thread |= line.contains("Profiling node ");
    if let Some((program, _)) = line.strip_prefix("OV - ").and_then(|l| l.split_once(" - ")) {
        context.program = Some(file_name(program).to_owned());
    }
}

/// Adds to a run's context what the text around its table says.
pub fn adopt(context: &mut Context, surroundings: &Context) {
    context.is_one_thread |= surroundings.is_one_thread;
    context.program = context.program.take().or(surroundings.program.clone());
    for (name, value) in surroundings.environment.iter() {
        context.environment.offer(name, value);
    }
}
