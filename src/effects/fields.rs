//! Finds a parameter or a field by name.
//!
//! The two APIs name one thing in several ways, so a path lists them: `hStream|config.stream` is
//! the first of those that exists.

use super::{ByteRange, Known, Value};
use crate::catalogue::{Constant, Type};

/// The parameters of a call, or the fields of a struct.
#[derive(Clone)]
pub enum Members<'a, V> {
    Call(&'static [(&'static str, Type)], &'a [V]),
    Struct(V),
}

pub fn number<V: Value>(value: &V) -> Known<u64, V> {
    value.number().ok_or_else(|| value.clone())
}

pub fn is(number: u64, constant: Constant) -> bool {
    number == constant.value() as u64
}

impl<V: Value> Members<'_, V> {
    pub fn find(&self, paths: &str) -> Option<V> {
        paths.split('|').find_map(|path| {
            let mut names = path.split('.');
            let first = names.next()?;
            let value = match self {
                Self::Call(parameters, values) => {
                    values[parameters.iter().position(|(name, _)| *name == first)?].clone()
                }
                Self::Struct(value) => value.field(first)?,
            };
            names.try_fold(value, |value, name| value.field(name))
        })
    }

    /// As `find`, where one of the paths must exist. A test reads every function of the catalogue.
    pub fn get(&self, paths: &str) -> V {
        self.find(paths)
            .unwrap_or_else(|| unreachable!("no parameter or field is `{paths}`"))
    }

    /// The struct at one of the paths, or else these fields themselves.
    pub fn within(&self, paths: &str) -> Self {
        self.find(paths).map_or_else(|| self.clone(), Self::Struct)
    }

    /// The number at one of the paths, or 0 if there is none.
    pub fn number(&self, paths: &str) -> Known<u64, V> {
        self.number_or(paths, 0)
    }

    pub fn number_or(&self, paths: &str, absent: u64) -> Known<u64, V> {
        self.find(paths).map_or(Ok(absent), |value| number(&value))
    }

    /// Whether the number at one of the paths is this constant's.
    pub fn is(&self, paths: &str, constant: Constant) -> Known<bool, V> {
        Ok(is(self.number(paths)?, constant))
    }

    pub fn has(&self, paths: &str, flag: Constant) -> Known<bool, V> {
        Ok(self.number(paths)? & flag.value() as u64 != 0)
    }

    /// Three numbers. Spaces separate the paths of one from those of the next.
    pub fn triple(&self, paths: &str, absent: u64) -> Known<[u64; 3], V> {
        let mut numbers = [absent; 3];
        for (number, paths) in numbers.iter_mut().zip(paths.split(' ')) {
            *number = self.number_or(paths, absent)?;
        }
        Ok(numbers)
    }

    /// An address, with the size that stands beside it.
    pub fn bytes(&self, address: &str, size: &str) -> ByteRange<V> {
        ByteRange(self.get(address), self.number(size))
    }

    /// The elements of a list that is as long as `count` says. A null one is empty.
    pub fn list(&self, paths: &str, count: &str) -> Known<Vec<V>, V> {
        let list = self.get(paths);
        if list.is_null() {
            return Ok(vec![]);
        }
        let element = |index| list.element(index).ok_or_else(|| list.clone());
        (0..number(&self.get(count))?).map(element).collect()
    }

    /// Reads each struct of a list.
    pub fn each<T>(
        &self,
        paths: &str,
        count: &str,
        read: impl Fn(&Self) -> Known<T, V>,
    ) -> Known<Vec<T>, V> {
        let list = self.list(paths, count)?.into_iter();
        list.map(|each| read(&Self::Struct(each))).collect()
    }

    /// The entry of a batch's list of settings that applies to each of its `count` operations.
    /// `starts` lists the first operation of each entry.
    pub fn settings(
        &self,
        paths: &str,
        starts: &str,
        entries: &str,
        count: usize,
    ) -> Known<Vec<Option<Self>>, V> {
        let starts = self.list(starts, entries)?;
        let mut settings = vec![None; count];
        for (entry, start) in self.list(paths, entries)?.into_iter().zip(&starts) {
            settings[count.min(number(start)? as usize)..].fill(Some(Self::Struct(entry)));
        }
        Ok(settings)
    }
}
