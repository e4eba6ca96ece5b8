//! Who made an access, and in which call.

use std::rc::Rc;
use std::time::Instant;

use super::kernels::{Confidence, Kernel};
use super::source::Stack;
use super::streams::Lane;
use crate::order::Residence;

/// A call of the program's, or one of its own accesses.
pub struct Call {
    /// Its place among the calls of its process.
    pub number: u64,
    /// When cuspec read its record.
    pub time: Instant,
    /// Empty for an access of the host's.
    pub function: &'static str,
    pub stack: Rc<Stack>,
    pub context: u32,
    pub lane: Option<Lane>,
}

#[derive(Clone)]
pub struct Site {
    pub call: Rc<Call>,
    pub actor: Actor,
}

#[derive(Clone)]
pub enum Actor {
    /// A copy, or with no source a memset.
    Transfer {
        from: Option<Residence>,
        to: Residence,
        is_synchronous: bool,
    },
    Kernel(Rc<Kernel>, Confidence),
    /// A node of a graph whose kind does not matter, or is not known.
    Graph(Confidence),
    /// A stream-ordered allocation or free.
    Pool,
    /// The host's own code. If its line is not known, the call is the wait at which a change showed.
    Host {
        has_line: bool,
    },
}

impl Call {
    /// Stands for an access of the host's own code.
    pub fn of_host(stack: Rc<Stack>) -> Rc<Self> {
        Rc::new(Self {
            number: 0,
            time: Instant::now(),
            function: "",
            stack,
            context: 0,
            lane: None,
        })
    }
}

impl Site {
    /// Whether the access and its stream are known, and not guessed.
    pub fn is_certain(&self) -> bool {
        let is_certain = match &self.actor {
            Actor::Kernel(kernel, confidence) => kernel.is_certain(*confidence),
            Actor::Graph(confidence) => *confidence != Confidence::Guess,
            _ => true,
        };
        is_certain && !self.is_private() && !self.call.lane.is_some_and(|it| it.is_unknown)
    }

    pub fn is_private(&self) -> bool {
        self.call.lane.is_some_and(|lane| lane.is_private)
    }

    pub fn kernel(&self) -> Option<&Rc<Kernel>> {
        match &self.actor {
            Actor::Kernel(kernel, _) => Some(kernel),
            _ => None,
        }
    }

    pub fn is_host(&self) -> bool {
        matches!(self.actor, Actor::Host { .. })
    }

    pub fn is_synchronous(&self) -> bool {
        matches!(self.actor, Actor::Transfer { is_synchronous, .. } if is_synchronous)
    }
}
