//! Lower bounds on the time between two pieces of work.
//!
//! All that has run is a directed acyclic graph, listed in topological order, whose nodes weigh as
//! much as their delays. The least time between two nodes is the longest path between them.

/// A piece of work, or a wait by the host.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Moment(usize);

#[derive(Clone)]
struct MomentRecord {
    /// Where its part of [`Delays::edges`] ends.
    edges_end: usize,
    nanoseconds: u64,
    /// The delays on the longest path that ends here.
    longest: u64,
    /// Names a part of such a path. Within one, the least time between two moments is the
    /// difference of their `longest`, so timing each round of a long loop is not quadratic.
    chain: usize,
    ends_chain: bool,
}

/// The delays along every path through the work that has run.
#[derive(Clone, Default)]
pub struct Delays {
    entries: Vec<MomentRecord>,
    edges: Vec<Moment>,
    /// The last wait of the current step's thread.
    pub host: Option<Moment>,
    /// The start of the last path asked for, and the least time to each moment from there on.
    measured: (usize, Vec<Option<u64>>),
}

impl Delays {
    /// Adds work that takes at least this long, after `earlier` and the host's last wait.
    pub fn add_work(&mut self, earlier: impl Iterator<Item = Moment>, nanoseconds: u64) -> Moment {
        let first_edge = self.edges.len();
        self.edges.extend(earlier.chain(self.host));
        let edges = self.edges[first_edge..].iter();
        let latest = edges.map(|it| (self.entries[it.0].longest, it.0)).max();
        let chain = match latest.map(|(_, at)| &mut self.entries[at]) {
            Some(entry) if entry.ends_chain => {
                entry.ends_chain = false;
                entry.chain
            }
            _ => self.entries.len(),
        };
        let longest = nanoseconds.saturating_add(latest.map_or(0, |(longest, _)| longest));
        self.entries.push(MomentRecord {
            edges_end: self.edges.len(),
            nanoseconds,
            longest,
            chain,
            ends_chain: true,
        });
        Moment(self.entries.len() - 1)
    }

    pub fn add_wait(&mut self, earlier: impl Iterator<Item = Moment>) {
        self.host = Some(self.add_work(earlier, 0));
    }

    /// The delays on the longest path from one moment to another, if there is a path.
    pub fn least_time(&mut self, from: Moment, to: Moment) -> Option<u64> {
        let distance = to.0.checked_sub(from.0)?;
        if self.entries[from.0].chain == self.entries[to.0].chain {
            return Some(self.entries[to.0].longest - self.entries[from.0].longest);
        }
        let (start, longest) = &mut self.measured;
        if *start != from.0 || longest.is_empty() {
            *start = from.0;
            *longest = vec![Some(0)];
        }
        for at in from.0 + longest.len()..=to.0 {
            let edges = &self.edges[self.entries[at - 1].edges_end..self.entries[at].edges_end];
            let reached = |edge: &Moment| longest[edge.0.checked_sub(from.0)?];
            let began = edges.iter().filter_map(reached).max();
            longest.push(began.map(|began| began.saturating_add(self.entries[at].nanoseconds)));
        }
        longest[distance]
    }
}
