//! Puts each function in its symbol family, and tells the project's own code from the rest.

use rustc_hash::FxHashMap;

use crate::platform::module::is_executable;
use crate::profile::{CallPath, FrameId, Lines, Node, NodeId, Run};
use crate::rule::{Catalogue, FamilyId, Layer};

#[derive(Debug, Clone, Copy, Default)]
pub struct Class {
    pub family: Option<FamilyId>,
    pub is_own: bool,
}

impl Class {
    pub const OWN: Self = Self {
        family: None,
        is_own: true,
    };
}

/// Parallel to `Run::nodes` and `Run::frames`.
pub struct Classes {
    pub nodes: Vec<Class>,
    pub frames: Vec<Class>,
}

impl Classes {
    /// Calls `enrol` with each function and each family that it is in, of which there is at most one for each layer.
    pub fn of(run: &Run, catalogue: &Catalogue, mut enrol: impl FnMut(NodeId, FamilyId)) -> Self {
        let layers = catalogue.layers().map(|layer| {
            let classes = Classifier {
                run,
                catalogue,
                layer,
                by_module: FxHashMap::default(),
            }
            .classify();
            for (id, class) in classes
                .nodes
                .iter()
                .enumerate()
                .filter(|&(id, _)| run.nodes[id].parent.is_none())
            {
                class.family.inspect(|&family| enrol(id, family));
            }
            classes
        });
        layers
            .reduce(Self::merge)
            .expect("there are built-in families")
    }

    fn merge(mut self, other: Self) -> Self {
        let pairs = self
            .nodes
            .iter_mut()
            .zip(other.nodes)
            .chain(self.frames.iter_mut().zip(other.frames));
        pairs.for_each(|(ours, theirs)| {
            *ours = Class {
                family: ours.family.or(theirs.family),
                is_own: ours.is_own && theirs.is_own,
            }
        });
        self
    }
}

struct Classifier<'a> {
    run: &'a Run,
    catalogue: &'a Catalogue,
    layer: Layer<'a>,
    by_module: FxHashMap<&'a str, Option<FamilyId>>,
}

impl<'a> Classifier<'a> {
    fn classify(mut self) -> Classes {
        let frames = self.frames();
        let mut nodes: Vec<Class> = Vec::with_capacity(self.run.nodes.len());
        for node in &self.run.nodes {
            let class = match node.parent {
                Some(parent) => self.class_of_loop(node, nodes[parent]),
                None => self.class_of_function(node, &frames),
            };
            nodes.push(class);
        }
        Classes { nodes, frames }
    }

    fn frames(&mut self) -> Vec<Class> {
        let mut families = FxHashMap::default();
        let frames = self.run.frames.iter().map(|frame| {
            let family = *families
                .entry((&frame.function, &frame.module))
                .or_insert_with(|| {
                    self.layer
                        .by_name(&frame.function, &frame.module)
                        .or_else(|| self.by_module(&frame.module))
                });
            let is_own = match &frame.line {
                Some(line) => {
                    self.catalogue.is_own_path(&line.path)
                        && self.is_own(family, &frame.module, || true)
                }
                None => {
                    !Node::is_placeholder(&frame.function)
                        && self.is_own(family, &frame.module, || false)
                }
            };
            Class { family, is_own }
        });
        frames.collect()
    }

    fn class_of_function(&mut self, node: &'a Node, frames: &[Class]) -> Class {
        let family = self
            .layer
            .by_name(&node.name, &node.module)
            .or_else(|| self.by_module(&node.module));
        let is_own = self.is_own(family, &node.module, || self.has_own_lines(&node.lines));
        // Categories and stacks mislead on the project's own functions.
        if is_own && !Node::is_placeholder(&node.name) {
            return Class { family, is_own };
        }
        let by_category = node
            .category
            .and_then(|category| self.layer.by_category(category));
        let by_stack = self.working_for(&node.callers, frames).filter(|_| !is_own);
        Class {
            family: [family, by_category, by_stack].into_iter().flatten().min(),
            is_own: is_own && by_category.is_none(),
        }
    }

    /// The project's loops get inlined into library templates, such as `std::for_each`.
    fn class_of_loop(&self, node: &Node, parent: Class) -> Class {
        let is_inlined = || is_executable(&node.module) && self.has_own_lines(&node.lines);
        Class {
            is_own: parent.is_own || is_inlined(),
            ..parent
        }
    }

    /// The family beneath which most of a function's time is spent.
    fn working_for(&self, stacks: &[CallPath], frames: &[Class]) -> Option<FamilyId> {
        if stacks.is_empty() {
            return None;
        }
        let mut shares = vec![0.0; self.catalogue.ids.len()];
        for stack in stacks {
            if let Some(family) = family_beneath(self.catalogue, frames, &stack.frames) {
                shares[family] += stack.share;
            }
        }
        let total: f64 = stacks.iter().map(|stack| stack.share).sum();
        shares.iter().position(|share| share * 2.0 > total)
    }

    fn by_module(&mut self, module: &'a str) -> Option<FamilyId> {
        *self
            .by_module
            .entry(module)
            .or_insert_with(|| self.layer.by_module(module))
    }

    fn is_own(
        &self,
        family: Option<FamilyId>,
        module: &str,
        has_own_lines: impl Fn() -> bool,
    ) -> bool {
        let is_library = family.is_some_and(|family| self.catalogue.families[family].is_library);
        !is_library
            && (is_executable(module)
                || self.catalogue.own_modules.matches(module)
                || has_own_lines())
    }

    fn has_own_lines(&self, lines: &[Lines]) -> bool {
        lines
            .iter()
            .any(|lines| self.catalogue.is_own_path(&lines.path))
    }
}

/// The family that claims the library code on a stack, up to the project's first frame.
pub fn family_beneath(
    catalogue: &Catalogue,
    classes: &[Class],
    stack: &[FrameId],
) -> Option<FamilyId> {
    let beyond_own_code = stack
        .iter()
        .map(|&frame| classes[frame as usize])
        .take_while(|class| !class.is_own);
    let families = beyond_own_code.filter_map(|class| class.family);
    families
        .filter(|&family| catalogue.families[family].with_callees)
        .min()
}
