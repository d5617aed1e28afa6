//! Operators whose accumulators integer atomics can fold, in any order and with the same result.

use super::Spec;

/// How some adjacent words of an accumulator are folded. Its scalars are taken in order, low word first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Fold {
    /// The wrapping sum of numbers of so many words.
    Add(u32),
    Max,
    And,
    Or,
    Xor,
    /// The sum of an f32.
    AddFloats,
    /// The sum of a word of `operators/norm.wgsl`.
    AddSquares,
    /// The sum of an f32 that is 0 or 1.
    CountFloats,
}

impl Spec {
    /// The folds of all of its accumulator, if it has them.
    pub fn folds(&self) -> Option<Vec<Fold>> {
        match &self.members[..] {
            [] => Some(self.own_folds.to_vec()).filter(|folds| !folds.is_empty()),
            [each] if self.is_by_component => {
                Some(each.folds()?.repeat((self.accumulator.size / each.accumulator.size) as usize))
            }
            [adapted] => adapted
                .folds()
                .filter(|_| self.bodies.combine == adapted.forwarding().bodies.combine),
            members => Some(members.iter().map(Self::folds).collect::<Option<Vec<_>>>()?.concat()),
        }
    }
}
