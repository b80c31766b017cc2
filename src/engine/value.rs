//! What expressions work on, and what they give.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::classify::Class;
use crate::expr::Expr;
use crate::profile::{Node, NodeId};
use crate::source::Span;

#[derive(Debug, Clone)]
pub enum Row {
    Node(NodeId),
    /// A line that calls other rows, and the time reached through it.
    Call(Rc<Call>),
}

#[derive(Debug)]
pub struct Call {
    pub node: Node,
    pub is_inferred: bool,
    /// Whether it stands for all of a function, which has no samples of its own.
    pub is_function: bool,
    pub class: Class,
    /// Known for a line that was found in the source, and not in the report.
    pub span: Option<Span>,
}

/// Distinct rows, the largest share first.
pub type Rows = Rc<[Row]>;

impl Row {
    /// A row that the run has no node for.
    pub fn made(node: Node, class: Class, is_function: bool) -> Self {
        Self::Call(Rc::new(Call {
            node,
            is_inferred: false,
            is_function,
            span: None,
            class,
        }))
    }

    pub fn id(&self) -> Option<NodeId> {
        match self {
            Self::Node(id) => Some(*id),
            Self::Call(_) => None,
        }
    }
}

#[derive(Debug, Clone)]
pub enum Value {
    Number(f64),
    Text(Arc<str>),
    Bool(bool),
    Rows(Rows),
}

/// The name of the field that was not known.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Missing(pub &'static str);

pub type Known<T = Value> = Result<T, Missing>;

/// Values that do not depend on the subject, by the address of their expression.
pub type Memo = RefCell<FxHashMap<*const Expr, Known>>;
