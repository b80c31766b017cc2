//! The one check of a profile, after which the engine trusts every index in it.

use std::borrow::Cow;

use super::{FrameId, Kind, Node, NodeId, Profile, Run, ThreadId};
use crate::{Error, Result};

impl Profile {
    /// The profile as the engine needs it: valid and complete. Only one built by hand is copied.
    pub(crate) fn checked(&self) -> Result<Cow<'_, Self>> {
        if self.runs.is_empty() {
            return Err(Error::new("there is no run to advise on"));
        }
        for (index, run) in self.runs.iter().enumerate() {
            if !run
                .blocks
                .iter()
                .flatten()
                .all(|block| run.has_all(block.thread, &block.frames))
            {
                let message = format!(
                    "the profile is not valid: a block of run {index} names a thread or frame that the run lacks"
                );
                return Err(Error::new(message));
            }
            for (id, node) in run.nodes.iter().enumerate() {
                if let Some(fault) = run.fault_of(id, node) {
                    let message =
                        format!("the profile is not valid: node {id} of run {index} {fault}");
                    return Err(Error::new(message));
                }
            }
        }
        let mut profile = Cow::Borrowed(self);
        if self.runs.iter().any(|run| !run.is_complete) {
            profile.to_mut().runs.iter_mut().for_each(Run::complete);
        }
        Ok(profile)
    }
}

impl Run {
    fn fault_of(&self, id: NodeId, node: &Node) -> Option<&'static str> {
        let threads = node.per_thread.iter().map(|&(thread, _)| thread);
        let frames = node.callers.iter().flat_map(|path| &path.frames);
        match (node.kind, node.parent) {
            (Kind::Loop, None) => Some("is a loop without a parent"),
            (Kind::Function, Some(_)) => Some("is a function with a parent"),
            (_, Some(parent)) if parent >= id => Some("does not come after its parent"),
            _ => (!self.has_all(threads, frames))
                .then_some("names a thread or frame that the run lacks"),
        }
    }

    fn has_all<'a>(
        &self,
        threads: impl IntoIterator<Item = ThreadId>,
        frames: impl IntoIterator<Item = &'a FrameId>,
    ) -> bool {
        threads
            .into_iter()
            .all(|thread| (thread as usize) < self.threads.len())
            && frames
                .into_iter()
                .all(|&frame| (frame as usize) < self.frames.len())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::profile::{Block, CallPath, Metric};
    use crate::{Advisor, Config};

    /// Advice on a function and its loop, of which only the loop has a figure.
    fn advise(change: fn(&mut Run)) -> Result<crate::advice::Advice> {
        let mut run = Run::default();
        let function = run.add(Node::function("solve", "app"));
        let inner = run.add(Node::loop_in(function, &run.nodes[function]));
        run.nodes[inner].metrics.set(Metric::SelfShare, 80.0);
        change(&mut run);
        let profile = Profile::from(vec![run]);
        Advisor::new(Config::default())?.advise(&profile)
    }

    #[test]
    fn a_profile_built_by_hand_is_completed() {
        let advice = advise(|_| {}).unwrap();
        let spent = &advice.runs[0].time[0];
        assert_eq!((&*spent.name, spent.share_percent), ("solve", 80.0));
    }

    #[test]
    fn a_bad_index_is_an_error() {
        let fault = |change| advise(change).unwrap_err().to_string();
        assert!(
            fault(|run| run.nodes[1].parent = Some(7))
                .ends_with("node 1 of run 0 does not come after its parent")
        );
        assert!(fault(|run| run.nodes[1].parent = None).contains("without a parent"));
        assert!(fault(|run| run.nodes[0].per_thread.push((0, 1.0))).contains("a thread or frame"));
        let with_frame = |run: &mut Run| {
            run.nodes[0].callers.push(CallPath {
                frames: vec![0],
                share: 1.0,
                is_inferred: false,
            })
        };
        assert!(fault(with_frame).contains("a thread or frame"));
        let block = |run: &mut Run| {
            run.blocks = Some(vec![Block {
                thread: Some(0),
                ..Block::default()
            }])
        };
        assert!(fault(block).contains("a block of run 0"));
    }
}
