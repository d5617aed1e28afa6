//! NumPy's ways to write operators and axes.

use anyhow::{Context, Result, ensure};
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};

/// NumPy's name, and ours.
const ALIASES: [(&str, &str); 8] = [
    ("amin", "min"),
    ("amax", "max"),
    ("product", "prod"),
    ("average", "mean"),
    ("norm", "norm2"),
    ("fsum", "exact-sum"),
    ("cumsum", "sum"),
    ("cumprod", "prod"),
];

#[derive(Clone)]
pub(crate) struct Operator {
    pub(crate) name: &'static str,
    /// Whether it was written as `nansum` is.
    pub(crate) skips_nan: bool,
}

/// Takes the built-in operators and the median, unless the command `is_scan`. The help lists only our names.
pub(crate) fn operator(is_scan: bool) -> impl TypedValueParser<Value = Operator> {
    let ours =
        wycl_dyn::NAMES.into_iter().chain((!is_scan).then_some("median")).map(|name| (name, name));
    let mut known = Vec::new();
    for (spelling, name) in ours.chain(ALIASES) {
        known.push((spelling.to_owned(), Operator { name, skips_nan: false }));
        known.push((format!("nan{spelling}"), Operator { name, skips_nan: true }));
    }
    let values = known
        .iter()
        .map(|(spelling, operator)| PossibleValue::new(spelling).hide(spelling != operator.name));
    PossibleValuesParser::new(values).try_map(move |given| {
        ensure!(is_scan || !given.contains("cum"), "`wycl scan` gives running results");
        let found = known.iter().find(|(spelling, _)| *spelling == given);
        Ok(found.expect("clap has checked it").1.clone())
    })
}

/// `None` stands for all axes.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Axes(Option<Vec<i32>>);

/// Takes `0,2`, `(0, 2)`, `[0, 2]`, `(1,)`, `()` and `None`.
pub(crate) fn axes(text: &str) -> Result<Axes> {
    let text = text.trim();
    if text.eq_ignore_ascii_case("none") {
        return Ok(Axes(None));
    }
    let within = |open, close| text.strip_prefix(open)?.strip_suffix(close).map(str::trim);
    let list = within('(', ')').or(within('[', ']'));
    if list == Some("") {
        return Ok(Axes(Some(vec![])));
    }
    let list = list.map_or(text, |list| list.strip_suffix(',').unwrap_or(list));
    let numbers: Result<_, _> = list.split(',').map(|number| number.trim().parse()).collect();
    Ok(Axes(Some(
        numbers.ok().context("axes are whole numbers between commas, as in 0,2, or None")?,
    )))
}

/// The same, for at most one axis.
pub(crate) fn axis(text: &str) -> Result<Axes> {
    let axes = axes(text)?;
    ensure!(
        axes.0.as_ref().is_none_or(|axes| axes.len() == 1),
        "this command takes one axis, or None"
    );
    Ok(axes)
}

/// The axes of all uses of `--axis`, unless those stand for all axes.
pub(crate) fn joined<'a>(uses: impl IntoIterator<Item = &'a Axes>) -> Option<Vec<i32>> {
    let lists: Vec<_> = uses.into_iter().map(|axes| axes.0.clone()).collect::<Option<_>>()?;
    (!lists.is_empty()).then(|| lists.concat())
}

#[test]
fn axes_are_read_as_python_writes_them() {
    for (text, expected) in
        [("0,2", &[0, 2][..]), (" (0, -2) ", &[0, -2]), ("[1]", &[1]), ("(1,)", &[1]), ("( )", &[])]
    {
        assert_eq!(axes(text).unwrap(), Axes(Some(expected.into())));
    }
    assert_eq!(axes("None").unwrap(), Axes(None));
    assert!(
        ["", "(", "(,)", "0 1", "1.0", "((0))", "(0]", "4294967296"]
            .iter()
            .all(|text| axes(text).is_err())
    );
}

/// Whatever is taken must have the numbers that stand in the text.
#[test]
fn any_text_as_axes() {
    let (pieces, mut taken) = (["(", ")", "[", "]", ",", ",", " ", "-", "1", "20", "None", "é"], 0);
    for seed in 0..std::env::var("WYCL_FUZZ").map_or(20_000, |count| count.parse().unwrap()) {
        let mut rng = fastrand::Rng::with_seed(seed);
        let text: String = (0..rng.usize(..8)).map(|_| pieces[rng.usize(..pieces.len())]).collect();
        if let Ok(Axes(Some(found))) = axes(&text) {
            let numbers =
                text.split(|c: char| c != '-' && !c.is_ascii_digit()).flat_map(str::parse::<i32>);
            assert_eq!(found, Vec::from_iter(numbers), "{text:?}");
            taken += 1;
        }
    }
    assert!(taken > 100);
}
