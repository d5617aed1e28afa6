//! The floats that a compiler's fast math gets wrong, in every kernel: NaN, infinities, zeros and
//! data far from zero.

use fastrand::Rng;
use wycl::Accessible;
use wycl::{Order, Queue};
use wycl_engine::internal::{Grouping, Operands};

use crate::harness::Checked;
use crate::matrix::Subject;
use crate::reference::{Rule, group_along};

const INFINITY: f64 = f64::INFINITY;

/// What the elements of one output are like.
#[derive(Clone, Copy)]
enum Scene {
    /// Ordinary values, and each of these once.
    Among(&'static [f64]),
    /// Nothing but these, at random.
    Only(&'static [f64]),
    /// A few neighbouring floats near this one.
    Near(f64),
}

const SCENES: [Scene; 12] = [
    Scene::Among(&[f64::NAN]),
    Scene::Among(&[INFINITY]),
    Scene::Among(&[-INFINITY]),
    Scene::Among(&[INFINITY, -INFINITY]),
    Scene::Among(&[INFINITY, -f64::NAN]),
    Scene::Only(&[f64::NAN]),
    Scene::Only(&[-INFINITY]),
    // Masked logits.
    Scene::Only(&[-INFINITY, -INFINITY, -INFINITY, -INFINITY, 0.0]),
    Scene::Only(&[0.0, -0.0]),
    Scene::Near(3e4),
    Scene::Near(-1e5),
    Scene::Near(1e7),
];

impl Scene {
    fn bits(self, subject: &Subject, len: usize, rng: &mut Rng) -> Vec<u64> {
        let ty = subject.ty;
        let mut bits = subject.rule.sample(ty, len, false, rng);
        match self {
            Self::Among(_) if len == 0 => {}
            Self::Among(values) => {
                values.iter().for_each(|&value| bits[rng.usize(..len)] = ty.float_bits(value));
            }
            Self::Only(values) => {
                bits.fill_with(|| ty.float_bits(values[rng.usize(..values.len())]))
            }
            // Such a product overflows, and so may such an f16.
            Self::Near(_) if subject.rule == Rule::Product => {}
            Self::Near(value) => {
                let middle = ty.float_bits(value);
                let middle =
                    if ty.read(middle).float().is_finite() { middle } else { ty.float_bits(-6e4) };
                bits.fill_with(|| middle + rng.u64(..8));
            }
        }
        bits
    }
}

pub(super) async fn in_every_kernel(queue: &Queue, subject: &Subject, rng: &mut Rng) -> Checked {
    // Each shape, its reduced axes, and the step between elements of the buffer.
    let layouts: [(&[u64], &[i32], u64); 11] = [
        (&[40_000], &[0], 1),
        (&[12, 4099], &[1], 1),
        (&[12, 4099], &[1], 2),
        (&[1100, 1], &[1], 1),
        (&[1100, 2], &[1], 1),
        (&[1100, 3], &[1], 1),
        (&[4, 1030], &[0], 1),
        (&[60, 13], &[1], 1),
        (&[5000, 12], &[0], 1),
        (&[300, 2], &[0], 1),
        (&[7, 12, 11], &[0, 2], 1),
    ];
    for (shape, axes, step) in layouts {
        let flat = |at: &[u64]| at.iter().zip(shape).fold(0, |flat, (at, len)| flat * len + at);
        let places = group_along(shape, axes, |at| (flat(at) * step) as usize);
        for first_scene in (0..SCENES.len()).step_by(places.len()) {
            let mut bits = vec![0; (shape.iter().product::<u64>() * step) as usize];
            for (places, scene) in places.iter().zip(SCENES.iter().cycle().skip(first_scene)) {
                let group = scene.bits(subject, places.len(), rng);
                places.iter().zip(group).for_each(|(&place, element)| bits[place] = element);
            }
            let sample = subject.sample_of(&bits);
            let elements =
                |places: &Vec<usize>| places.iter().map(|&n| sample.numbers[n]).collect();
            let mut buffer = subject.upload(queue, &sample)?;
            (buffer.len, buffer.stride) = (buffer.len / step, buffer.stride * step);
            let request = Operands::of(buffer.view(shape, Order::RowMajor)?)
                .by(Grouping::Axes(axes.to_vec()));
            let context = format!("{shape:?} over {axes:?} with a step of {step}");
            subject
                .check(queue, request, &places.iter().map(elements).collect::<Vec<_>>(), &context)
                .await?;
        }
    }
    in_segments(queue, subject, rng).await
}

async fn in_segments(queue: &Queue, subject: &Subject, rng: &mut Rng) -> Checked {
    let (mut bits, mut offsets) = (Vec::new(), vec![0]);
    // For one invocation, a team, a workgroup and several.
    for len in [0, 3, 16, 70, 700, 5000] {
        for scene in SCENES {
            bits.extend(scene.bits(subject, len, rng));
            offsets.push(bits.len() as u64);
        }
    }
    let sample = subject.sample_of(&bits);
    let segment = |ends: &[u64]| sample.numbers[ends[0] as usize..ends[1] as usize].to_vec();
    let request = Operands::of(subject.upload(queue, &sample)?.flat())
        .by(Grouping::Segments(queue.upload(&offsets)?.array().into()));
    subject
        .check(queue, request, &offsets.windows(2).map(segment).collect::<Vec<_>>(), "segments")
        .await
}
