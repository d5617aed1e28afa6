//! What a hundred seeds in a row share. Compiling takes far longer than running, so their chains have the same few
//! forms of calls, and differ in the order of those, their shapes, strides, data and constants.

use fastrand::Rng;

use super::dice::Dice;
use super::kind::Kind;
use super::verbs::{Drawer, MOVES, VERBS};
use crate::harness::Limits;

pub(super) const SEEDS: u64 = 100;

/// Themes take these queues in turn. `None` is an adopted one.
pub(super) const QUEUES: [Option<Limits>; 4] =
    [None, Some(Limits::Native), Some(Limits::Portable), Some(Limits::Cramped)];

/// A verb, and the seed of those of its choices that need other shaders.
#[derive(Clone, Copy)]
pub(super) struct Form {
    pub(super) draw: Drawer,
    pub(super) style: u64,
}

pub(super) struct Theme {
    pub(super) limits: Option<Limits>,
    pub(super) kinds: [Kind; 2],
    /// The most elements of a source that is drawn anew.
    pub(super) most: usize,
    pub(super) forms: Vec<Form>,
    pub(super) moves: Vec<Form>,
}

impl Theme {
    pub(super) fn of(seed: u64) -> Self {
        let (theme, hands) = (seed / SEEDS, QUEUES.len());
        let (round, turn) = (theme / hands as u64, (theme % hands as u64) as usize);
        // Each round deals all verbs out among the queues.
        let mut verbs = VERBS.to_vec();
        let mut dealer = Rng::with_seed(round);
        verbs.sort_by_cached_key(|_| dealer.u64(..));
        let (mut rng, is_brief) = (Rng::with_seed(!theme), round == 0);
        let others: Vec<_> = (0..if is_brief { 0 } else { 8 }).map(|_| rng.pick(VERBS)).collect();
        let dealt = verbs.into_iter().skip(turn).step_by(hands).chain(others);
        let mut form = |draw| Form { draw, style: rng.u64(..) };
        let (forms, moves) = (dealt.map(&mut form).collect(), MOVES.map(form).into());
        let other_kind =
            Kind::SUBJECTS[((round + turn as u64) % Kind::SUBJECTS.len() as u64) as usize];
        let most =
            if is_brief { [60, 300, 60, 900][turn] } else { rng.pick(&[20, 200, 2000, 12_000]) };
        Self { limits: QUEUES[turn], kinds: [Kind::U32, other_kind], most, forms, moves }
    }
}
