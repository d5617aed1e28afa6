//! The methods of options, arrays, slices and iterators, and of some small types.

use std::cmp::Ordering;

use wycl_macros::formulas;

pub(super) static ALL: [&super::Formulas; 11] = [
    &BOOL, &ORDERING, &OPTION, &FOUND, &SLICE, &CHANGING, &ARRAY, &TABLE, &RANGE, &COUNTED,
    &ITERATOR,
];

formulas! { BOOL for Bool;
    pub fn then_some(a, value);
    pub fn then(a, make) -> impl Value { if a { Some(make()) } else { None } }
}

formulas! { ORDERING for Ordering;
    pub fn is_eq(a) { a == Ordering::Equal }
    pub fn is_ne(a) { a != Ordering::Equal }
    pub fn is_lt(a) { a < Ordering::Equal }
    pub fn is_le(a) { a <= Ordering::Equal }
    pub fn is_gt(a) { a > Ordering::Equal }
    pub fn is_ge(a) { a >= Ordering::Equal }
    pub fn reverse(a) { -a }
    pub fn then(a, b) { a.is_eq().pick(b, a) }
}

formulas! { OPTION for Option;
    pub fn is_some(ref a) { a.0 }
    pub fn is_none(ref a) { !a.0 }
    pub fn is_some_and(a, test) { if a.0 { test(a.1) } else { false } }
    pub fn is_none_or(a, test) { if a.0 { test(a.1) } else { true } }
    pub fn unwrap(a) { assert!(a.0, "called `Option::unwrap()` on a `None` value"); a.1 }
    pub fn expect(a);
    // The macro adds the argument.
    pub fn unwrap_or_default(a, default) { a.unwrap_or(default) }
    pub fn unwrap_or(a, other) { a.0.pick(a.1, other) }
    pub fn unwrap_or_else(a, make) { if a.0 { a.1 } else { make() } }
    pub fn map(a, change) -> impl Value { if a.0 { Some(change(a.1)) } else { None } }
    pub fn map_or(a, other, change) { if a.0 { change(a.1) } else { other } }
    pub fn and_then(a, change) -> impl Value { if a.0 { change(a.1) } else { None } }
    pub fn filter(a, test) { a.is_some_and(test).then_some(a.1) }
    pub fn or(a, other) { a.0.pick(a, other) }
    pub fn copied(a) { a }
    pub fn take(&mut a) { let old = *a; *a = false.then_some(old.1); old }
}

// Those of `Extremum` and `Index`.
formulas! { FOUND for Found;
    pub fn value(ref a) { a.value }
    pub fn index(ref a) { (a.index != u64::MAX).then_some(a.index) }
    pub fn get(a) { (a.bits != u64::MAX).then_some(a.bits) }
}

formulas! { SLICE for Array, Slice, CapturedSource;
    pub fn len(&a);
    pub fn iter(&a);
    fn item(&a, n);
    pub fn is_empty(&a) { a.len() == 0usize }
    pub fn get(&a, n) -> Value { (n < a.len()).then_some(a.item(n)) }
    pub fn first(&a) { a.get(0usize) }
    pub fn last(&a) { (!a.is_empty()).then_some(a.item(a.len() as u32 - 1u32)) }
    pub fn partition_point(&a, is_before) {
        let (mut low, mut high) = (0u32, a.len() as u32);
        while low < high {
            let middle = low + ((high - low) >> 1u32);
            if is_before(a.item(middle)) { low = middle + 1u32; } else { high = middle; }
        }
        low as usize
    }
}

formulas! { CHANGING for Array, Slice, CapturedSource;
    pub fn iter_mut(&mut a);
    pub fn swap(&mut a, i, j) { (a[i], a[j]) = (a[j], a[i]); }
    pub fn fill(&mut a, value) { for item in a { *item = value; } }
}

formulas! { ARRAY for Array;
    pub fn into_iter(a);
    pub fn map(a, change) { a.each(change) }
}

formulas! { TABLE for CapturedSource;
    pub fn shape(ref a) -> impl BuiltIn;
}

formulas! { RANGE for Range;
    pub fn contains(ref a, x);
}

formulas! { COUNTED for Range, Iterator;
    pub fn rev(a);
    pub fn step_by(a, step);
    pub fn take(a, count);
    pub fn skip(a, count);
    pub fn enumerate(a);
    pub fn zip(a, other);
    pub fn copied(a);
    pub fn cloned(a);
}

formulas! { ITERATOR for Range, Iterator, MappedIterator;
    pub fn map(a, change);
    pub fn filter(a, test);
    pub fn take_while(a, test);
    pub fn for_each(a, work) { for item in a { work(item); } }
    pub fn fold(a, first, step) -> Value { let mut all = first; for item in a { all = step(all, item); } all }
    pub fn count(a) { a.fold(0u32, |count, _| count + 1u32) as usize }
    pub fn sum(a) -> impl Summable { a.fold(build(-0), |sum, item| sum + item) }
    pub fn product(a) -> impl Summable { a.fold(unit_element(), |product, item| product * item) }
    pub fn min(a) -> impl BuiltIn { a.fold(build(0), |least, item| Some((least.0 && least.1 <= item).pick(least.1, item))) }
    pub fn max(a) -> impl BuiltIn { a.fold(build(0), |most, item| Some((most.0 && most.1 > item).pick(most.1, item))) }
    pub fn find(ref mut a, test) -> impl BuiltIn {
        let mut found = build(0);
        for item in a {
            if test(item) { found = Some(item); break; }
        }
        found
    }
    pub fn any(ref mut a, test) { a.position(test).is_some() }
    pub fn all(ref mut a, test) { !a.any(|item| !test(item)) }
    pub fn position(ref mut a, test) {
        let (mut at, mut is_found) = (0u32, false);
        for item in a {
            if test(item) { is_found = true; break; }
            at += 1u32;
        }
        is_found.then_some(at as usize)
    }
}
