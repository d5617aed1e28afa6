/// A stable sort of a few items, such as axes. The standard one adds 5 kB of wasm for each use.
pub fn sort_few<T, K: Ord>(items: &mut [T], key: impl Fn(&T) -> K) {
    for end in 1..items.len() {
        for n in (0..end).rev() {
            if key(&items[n]) <= key(&items[n + 1]) {
                break;
            }
            items.swap(n, n + 1);
        }
    }
}

#[cfg(test)]
#[test]
fn agrees_with_the_standard_sort() {
    for code in 0..3_u32.pow(6) {
        let mut items: Vec<_> = (0..6).map(|place| (code / 3_u32.pow(place) % 3, place)).collect();
        let mut expected = items.clone();
        expected.sort_by_key(|item| item.0);
        sort_few(&mut items, |item| item.0);
        assert_eq!(items, expected);
    }
}
