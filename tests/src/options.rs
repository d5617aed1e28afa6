//! Holds the manual's table of options to the one that the conformance suite tries.

#[test]
fn the_manual_shows_the_table_that_is_tested() {
    let manual =
        include_str!("../../docs/chains.md").lines().filter(|line| !line.starts_with("|-"));
    let table =
        manual.skip_while(|line| !line.starts_with("| Verb")).take_while(|line| !line.is_empty());
    assert_eq!(Vec::from_iter(table), wycl_conformance::table_of_options());
}
