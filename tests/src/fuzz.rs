//! Seeded random input for what wycl parses or computes from: it may refuse, but not panic.

use fastrand::Rng;
use wycl::prelude::*;
use wycl::{Error, Partial};

use crate::queue_without_gpu;

/// The seeds of a quick run, or as many as `WYCL_FUZZ` says.
fn seeds(quick: u64) -> std::ops::Range<u64> {
    0..std::env::var("WYCL_FUZZ").map_or(quick, |count| count.parse().unwrap())
}

#[test]
fn any_damage_to_a_header() {
    let (clean, pieces) =
        (std::fs::read("fixtures/clean.npy").unwrap(), b"()[]{},:'\"\\ -+09Lj.e<|V\n\xff");
    let (mut opened, mut refused) = (0, 0);
    for seed in seeds(3000) {
        let (mut rng, mut damaged) = (Rng::with_seed(seed), clean.clone());
        for _ in 0..rng.u8(1..4) {
            let (at, len) = (rng.usize(6..100), rng.usize(1..3).pow(rng.u32(..5)));
            damaged[at..at + len].fill(pieces[rng.usize(..pieces.len())]);
        }
        match wycl_npy::ArrayReader::open(&damaged[..], damaged.len() as u64) {
            Ok(mut array) => opened += u32::from(array.read_all().unwrap().bytes.len() <= 48),
            Err(_) => refused += 1,
        }
    }
    assert!(opened > 10 && refused > 1000, "{opened} {refused}");
}

#[test]
fn any_text_as_wgsl() {
    let pieces = "a b value fn struct var< > : . @ { } ( ) [ ] /* */ // \n \r \t \u{2028} é 🦀 return ; + 1e wycl_ Acc 0x \u{200e} ^ │";
    let pieces: Vec<_> = pieces.split(' ').chain([" "]).collect();
    let x = queue_without_gpu(Default::default()).zeros::<f32>(4).unwrap();
    for seed in seeds(1500) {
        let mut rng = Rng::with_seed(seed);
        let text: String =
            (0..rng.usize(..10)).map(|_| pieces[rng.usize(..pieces.len())]).collect();
        let operator =
            if rng.bool() { Custom::binary(&text) } else { Custom::binary("a").functions(&text) };
        match x.reduce(operator).to_device() {
            Ok(_) | Err(Error::Shader { location: None, .. }) => {}
            Err(Error::Shader { location: Some(at), .. }) => {
                assert!(text.contains(&at.source_line), "{text:?}")
            }
            Err(other) => panic!("{text:?}: {other}"),
        }
    }
}

#[test]
fn any_damage_to_a_partial() {
    let bytes = std::fs::read("fixtures/format_1/f32_bits.partial").unwrap();
    for at in 0..bytes.len() {
        assert!(Partial::<f32>::from_bytes(&bytes[..at]).is_err());
        for bit in 0..8 {
            let mut damaged = bytes.clone();
            damaged[at] ^= 1 << bit;
            assert!(Partial::<f32>::from_bytes(&damaged).is_err());
        }
    }
}

/// wgpu validates each binding, and would refuse one outside its buffer.
#[test]
fn any_chain_of_views() {
    let x = queue_without_gpu(Default::default()).zeros::<u16>(720).unwrap();
    let mut reduced = 0;
    for seed in seeds(4000) {
        let mut rng = Rng::with_seed(seed);
        let len =
            |rng: &mut Rng| [0, 1, 1, 2, 2, 3, 4, 5, 6, 12, 1 << 62, u64::MAX][rng.usize(..12)];
        let step = |rng: &mut Rng| [0, 1, -1, 2, -3, 30, i64::MAX, i64::MIN][rng.usize(..8)];
        let mut view = x.view([6, 4, 5, 6]).unwrap();
        for _ in 0..6 {
            let (shape, axis): (Vec<_>, _) =
                ((0..rng.usize(..4)).map(|_| len(&mut rng)).collect(), rng.i32(-5..5));
            let changed = match rng.u8(..5) {
                0 => x.view_strided(
                    len(&mut rng),
                    &shape,
                    shape.iter().map(|_| step(&mut rng)).collect::<Vec<_>>(),
                ),
                1 => view.reshape(&shape),
                2 => view.broadcast([&shape[..], view.shape()].concat()),
                3 => view.slice_by(axis, len(&mut rng)..len(&mut rng), step(&mut rng)),
                _ => view.transpose().reverse(axis),
            };
            view = changed.unwrap_or(view);
        }
        match view.reduce(Sum).axes([rng.i32(-3..3)]).to_device() {
            Ok(_) => reduced += 1,
            Err(error) => assert!(!matches!(error, Error::Backend { .. }), "seed {seed}: {error}"),
        }
    }
    assert!(reduced > 1000);
}

/// With its checksum made good again, damage reaches the fields and then the kernels.
#[test]
fn any_forgery_of_a_partial() {
    let bytes = std::fs::read("fixtures/format_1/f32_exact.partial").unwrap();
    let queue = queue_without_gpu(Default::default());
    let (mut finished, mut refused) = (0, 0);
    for seed in seeds(3000) {
        let (mut rng, mut forged) = (Rng::with_seed(seed), bytes[..bytes.len() - 4].to_vec());
        for _ in 0..rng.u8(1..4) {
            let at = rng.usize(..forged.len());
            forged[at] = [0, 1, 0x7f, 0xff, rng.u8(..)][rng.usize(..5)];
        }
        forged.extend(crc32fast::hash(&forged).to_le_bytes());
        let finish = |partial: Partial<f32>| partial.finish(&queue, (ExactSum, ExactMean)).wait();
        match Partial::from_bytes(&forged).and_then(finish) {
            Ok(_) => finished += 1,
            Err(Error::InvalidPartial { .. }) => refused += 1,
            Err(other) => panic!("seed {seed}: {other}"),
        }
    }
    assert!(finished > 100 && refused > 100, "{finished} {refused}");
}
