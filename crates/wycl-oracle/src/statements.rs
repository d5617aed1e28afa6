//! The statements that closures are made of, for `build.rs`. They change `a: [Own; 4]`, `t: (Own, Own)` and
//! `o: Option<Own>`, through references, slices and patterns.
//!
//! Their text is as that of an operation. `$index` is a `usize` below 4.

pub(crate) const TYPES: [&str; 4] = ["u8", "i16", "u32", "i64"];

pub(crate) const START: &str = "let (mut a, mut t, mut o) = ([$leaf, $leaf, $leaf, $Own], ($leaf, $leaf), $bool.then_some($leaf));";

/// Two words that depend on all that the statements can change.
pub(crate) const END: &str = "[a.iter().fold(0u64, |all, x| all.rotate_left(13) ^ *x as u64), \
    (t.0 as u64) ^ (t.1 as u64).rotate_left(21) ^ o.map_or(1, |x| (x as u64).rotate_left(42))]";

pub(crate) const STATEMENTS: &[&str] = &[
    "flip(&mut a[$index], $Own);",
    "flip(&mut t.1, a[$index]);",
    "rotate(&mut a[$index..]);",
    "rotate(&mut a);",
    "a[..$index].fill(t.0);",
    "a[1..].swap($index % 3, 0);",
    "std::mem::swap(&mut a[$index], &mut t.0);",
    "for x in &mut a[$index..] { flip(x, t.1); }",
    "for x in (&mut a).into_iter().skip($index) { flip(x, $leaf); }",
    "for p in a.iter_mut().rev().zip([t.0, t.1]) { flip(p.0, p.1); }",
    "for (n, x) in a.into_iter().enumerate() { a[3 - n] += x; }",
    "for x in [t.0, t.1].iter_mut() { flip(x, $leaf); a[0] -= *x; }",
    "for x in a.iter_mut().take_while(|x| **x != t.0) { *x += 1; }",
    "{ let s = &mut [t.0, t.1, $leaf][1..]; rotate(s); t.0 = s[0]; }",
    "{ let s = &mut a[1..]; let r = &mut s[$index / 2]; let old = *r; *r = t.1; t.1 = old; }",
    "{ let s: &[Own] = &a; t.0 += match s { [_] | [_, _] => 1, _ => 2 }; }",
    "{ let s: &[Own] = &[t.0, t.1]; if let [.., x, _, _] = s { a[0] = *x; } else { a[1] = s[0]; } }",
    "if let &mut [p, q] = &mut a[$index..] { a[2] = q; a[3] = p; }",
    "if let [p, .., q] = &mut a[..$index] { flip(p, *q); *q = t.0; }",
    "match a[$index..] { [p] => t.0 ^= p, [p, q] => (a[3], t.1) = (p, q), _ => o = None }",
    "{ let [p, _, q, _] = &mut a; (*p, *q) = (*q, *p); }",
    "{ let &mut (p, q) = &mut t; t.0 = q; t.1 += p; }",
    "{ let (p, q) = &mut t; flip(p, *q); }",
    "{ let (mut p, _) = t; p += 1; a[$index] ^= p ^ t.0; }",
    "if let Some(x) = &mut o { flip(x, a[$index]); }",
    "while let Some(x) = o.take() { a[$index] += x; }",
    "o = o.or(a.get($index + 1).copied()).filter(|x| *x != t.1);",
    "match ($index, o) { (0..=2 | 1..=3, Some(_) | None) if { t.0 += 1; $bool } => t.1 += 1, _ => {} }",
    "{ let mut n = $index; a[{ n = (n + 1) % 4; n }] += a[n]; }",
    "{ let (mut n, b) = ($index, a); a[{ n = (n + 1) % 4; n }] ^= &b[n]; }",
    "{ let mut add = |x: &mut Own| { *x += t.0; t.1 += 1; }; add(&mut a[$index]); add(&mut a[0]); }",
    "'rows: for n in 0..4 { for x in &mut a[n..] { if *x > t.0 { continue 'rows; } *x ^= t.1; } t.0 += 1; }",
];
