//! The loops of a function and how they nest.

use super::graph::{Block, BlockId};

/// An index into `Nest::bodies`.
pub type BodyId = usize;

/// The body that stands for the function itself.
pub const FUNCTION: BodyId = 0;

/// Deeper loops count as part of the loop around them.
const MAX_DEPTH: usize = 32;

/// A loop, or the whole function.
#[derive(Debug)]
pub struct Body {
    pub parent: Option<BodyId>,
    /// Ascending, those of inner loops included. The first is the header.
    pub blocks: Vec<BlockId>,
}

impl Body {
    pub fn position(&self, block: BlockId) -> Option<usize> {
        self.blocks.binary_search(&block).ok()
    }

    pub fn contains(&self, block: BlockId) -> bool {
        self.position(block).is_some()
    }

    pub fn is_left_from(&self, block: &Block) -> bool {
        block.escapes || block.successors.iter().any(|&next| !self.contains(next))
    }

    pub fn is_repeated_from(&self, block: &Block) -> bool {
        self.parent.is_some() && block.successors.contains(&self.blocks[0])
    }
}

#[derive(Debug)]
pub struct Nest {
    /// A parent comes before its children.
    pub bodies: Vec<Body>,
    /// The innermost body of each block.
    pub owner: Vec<BodyId>,
}

impl Nest {
    /// A loop holds the blocks that are first reached through its header and lead back to it.
    /// Unlike a definition by dominators, that also finds loops with a second entry.
    pub fn find(blocks: &[Block], is_header: impl Fn(BlockId) -> bool) -> Self {
        let function = Body {
            parent: None,
            blocks: (0..blocks.len()).collect(),
        };
        let mut nest = Self {
            bodies: vec![function],
            owner: vec![FUNCTION; blocks.len()],
        };
        for (header, block) in blocks.iter().enumerate() {
            let parent = nest.owner[header];
            let mut pending: Vec<_> = block
                .predecessors
                .iter()
                .copied()
                .filter(|&from| from >= header)
                .collect();
            if pending.is_empty() || !is_header(header) || nest.outwards(parent).count() > MAX_DEPTH
            {
                continue;
            }
            let id = nest.bodies.len();
            let mut members = vec![header];
            nest.owner[header] = id;
            while let Some(member) = pending.pop() {
                if nest.owner[member] == parent
                    && block.visits.contains(&blocks[member].visits.start)
                {
                    nest.owner[member] = id;
                    members.push(member);
                    pending.extend(&blocks[member].predecessors);
                }
            }
            members.sort_unstable();
            nest.bodies.push(Body {
                parent: Some(parent),
                blocks: members,
            });
        }
        nest
    }

    /// `body`, then the bodies around it.
    pub fn outwards(&self, body: BodyId) -> impl Iterator<Item = BodyId> {
        std::iter::successors(Some(body), |&inner| self.bodies[inner].parent)
    }

    /// The blocks of `body` that are in no inner loop.
    pub fn own_blocks(&self, body: BodyId) -> impl Iterator<Item = BlockId> + Clone {
        let blocks = self.bodies[body].blocks.iter().copied();
        blocks.filter(move |&block| self.owner[block] == body)
    }

    pub fn is_innermost(&self, body: BodyId) -> bool {
        self.own_blocks(body).count() == self.bodies[body].blocks.len()
    }
}
