//! Threads and processes that follow one another, as when each step of a program starts new ones.
//! Taken one by one, they would pass for a large team that hardly works.

use super::intern::Map;
use super::shares::Clock;
use super::tally::Activity;
use super::threads::{HELPER_PART, ThreadKey};

/// Each place in a team must hold this many times the work of its busiest member...
const MIN_TURNS: f64 = 1.5;
/// ...and this part of the first thread's. The rare samples of idle threads do not overlap either.
const MIN_PART_OF_MAIN: f64 = 0.2;

#[derive(Clone, Copy)]
pub struct Life {
    pub key: ThreadKey,
    pub pid: Option<u32>,
    pub activity: Activity,
}

impl Life {
    fn is_main(&self) -> bool {
        self.pid == Some(self.key.1)
    }
}

/// The thread that each of these counts as.
pub type Successors = Vec<(ThreadKey, ThreadKey)>;

pub fn among_threads(lives: Vec<Life>, clock: Clock) -> Successors {
    let of_process = |threads: Vec<Life>| {
        let (main, others): (Vec<_>, Vec<_>) = threads.into_iter().partition(Life::is_main);
        let least = MIN_PART_OF_MAIN * main.first().map_or(0.0, |main| main.activity.weight);
        let activities = Vec::from_iter(others.iter().map(|thread| thread.activity));
        let places = places(&activities, least, clock).unwrap_or_default();
        let pairs = places.iter().flat_map(|members| {
            let others = &others;
            (members.iter()).map(move |&member| (others[member].key, others[members[0]].key))
        });
        Vec::from_iter(pairs)
    };
    processes(lives).flat_map(of_process).collect()
}

/// The threads of a process continue those of an earlier one in their order.
pub fn among_processes(lives: Vec<Life>, clock: Clock) -> Successors {
    let processes = Vec::from_iter(processes(lives));
    let mut successors = Vec::new();
    for processes in processes.chunk_by(|a, b| a[0].key.0 == b[0].key.0) {
        let activities = Vec::from_iter(processes.iter().map(|threads| pace(threads)));
        for members in places(&activities, 0.0, clock).unwrap_or_default() {
            let members = members.iter().map(|&member| &processes[member]);
            let largest = members.clone().max_by_key(|threads| threads.len());
            let pairs =
                members.flat_map(|threads| threads.iter().zip(largest.into_iter().flatten()));
            successors.extend(pairs.map(|(thread, kept)| (thread.key, kept.key)));
        }
    }
    successors
}

/// In the order of the recordings, each with its first thread in front.
fn processes(mut lives: Vec<Life>) -> impl Iterator<Item = Vec<Life>> {
    lives.sort_by_key(|life| (life.key.0, !life.is_main(), life.key.1));
    let mut processes: Map<_, Vec<_>> = Map::default();
    for life in lives {
        let process = processes.entry((life.key.0, life.pid)).or_default();
        process.push(life);
    }
    processes.into_values()
}

/// The work of a process's busiest thread, over the time of all.
fn pace(threads: &[Life]) -> Activity {
    let activities = threads.iter().map(|thread| thread.activity);
    let mut all = Activity::default();
    activities.clone().for_each(|activity| all.add(activity));
    let busiest = activities.max_by(|a, b| a.weight.total_cmp(&b.weight));
    Activity {
        span: all.span,
        ..busiest.unwrap_or_default()
    }
}

/// The members that fill each place of a team, if they take turns and a place has at least the weight `least`.
///
/// Nothing tells which member continues which, so they are dealt evenly, and no place seems to hold up the others.
fn places(members: &[Activity], least: f64, clock: Clock) -> Option<Vec<Vec<usize>>> {
    let turn = |(index, member): (usize, &Activity)| {
        let (first, last) = member.span?;
        // It ran for some time before its first sample.
        let start = first.min(last - clock.seconds(*member).unwrap_or(0.0));
        Some((start, last, index))
    };
    let mut turns: Vec<_> = members
        .iter()
        .enumerate()
        .map(turn)
        .collect::<Option<_>>()?;
    turns.sort_by(|a, b| a.0.total_cmp(&b.0));
    let latest_start = turns.last()?.0;
    turns.iter().find(|(_, end, _)| *end < latest_start)?;

    let (size, weight) = team(
        turns
            .iter()
            .map(|&(start, end, at)| (start, end, members[at].weight)),
    );
    let busiest = members.iter().map(|it| it.weight).fold(0.0, f64::max);
    if members.len() < 2 * size || weight < least.max(MIN_TURNS * busiest) {
        return None;
    }
    let mut places = vec![(0.0_f64, Vec::new()); size];
    for (.., index) in turns {
        let (weight, dealt) = places.iter_mut().min_by(|a, b| a.0.total_cmp(&b.0))?;
        *weight += members[index].weight;
        dealt.push(index);
    }
    Some(places.into_iter().map(|(_, dealt)| dealt).collect())
}

/// How many places the turns need, and their mean weight. A turn is a start, an end and a weight, and they come by start.
fn team(turns: impl Iterator<Item = (f64, f64, f64)>) -> (usize, f64) {
    let mut places: Vec<(f64, f64)> = Vec::new();
    for (start, end, weight) in turns {
        match places.iter_mut().find(|(free_from, _)| *free_from <= start) {
            Some(place) => *place = (end, place.1 + weight),
            None => places.push((end, weight)),
        }
    }
    // Some turns overlap by chance.
    let heaviest = places.iter().map(|place| place.1).fold(0.0, f64::max);
    places.retain(|place| place.1 >= HELPER_PART * heaviest);
    let whole: f64 = places.iter().map(|place| place.1).sum();
    (places.len(), whole / places.len() as f64)
}
