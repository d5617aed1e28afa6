//! Common mistakes in closures and kernels. Each must give one error, at the user's own text, with no generated name in it.
//!
//! This calls rustc on the library that the tests were built with. trybuild would build wgpu again.

use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;

use crate::built;

const SURROUNDINGS: &str = "
    #![allow(unused)]
    use wycl::{Handler, NdItem, prelude::*};

    #[derive(Clone, Copy, PartialEq, Element)]
    struct Point { x: f32, y: f32 }
    impl Point { fn norm(&self) -> f32 { self.x.hypot(self.y) } }
    impl std::ops::Add for Point { type Output = Self; fn add(self, other: Self) -> Self { other } }
    #[derive(Clone, Copy)]
    enum Mode { Fast, Slow }
    fn plain(x: f32) -> f32 { x }
    #[wycl::device]
    fn marked(x: f32) -> f32 { x }

    pub fn job(x: Buffer<f32>, points: Buffer<Point>, weights: Vec<f32>, limit: f32, h: &mut Handler) {
        let (from, mut to) = (h.reader(&x), h.writer(&points));";

/// The code, in which the error must be at what lies between `«` and `»`, and words of its message or notes.
const MISTAKES: &[(&str, &str)] = &[
    ("x.map(gpu!(|«v»| v + 1.0));", "needs the type of each parameter"),
    ("x.map(gpu!(|v: «&f32»| v + 1.0));", "leave out the `&`"),
    ("x.map(«|v: f32| v + 1.0»);", "write `gpu!(|x: f32| …)`"),
    ("x.map(gpu!(«marked»));", "takes a closure"),
    ("x.map(«gpu!(|v: u32| v + 1)»);", "cannot map elements of `f32`"),
    ("x.zip(&x).map(«gpu!(|a: f32, b: f32| a * b)»);", "cannot map elements of `(f32, f32)`"),
    ("x.«map»(gpu!(|v: f32| v as usize));", "`usize` cannot be stored"),
    ("x.select(«gpu!(|v: f32| v - 1.0)»);", "neither a test"),
    ("x.reduce(«gpu!(|a: f32, b: f32| a < b)»);", "is not an operator"),
    ("x.map(gpu!(|v: f32| v «*» 2));", "cannot multiply `f32` by `{integer}`"),
    ("x.map(gpu!(|v: f32| v > «0»));", "mismatched types"),
    ("x.map(gpu!(|v: f32| if v > 0.0 { v } else { «0» }));", "incompatible types"),
    ("x.map(gpu!(|v: f32| { let n: u32 = «v * 2.0»; n }));", "mismatched types"),
    ("x.map(gpu!(|v: f32| v.«sqroot»()));", "no method named `sqroot`"),
    ("x.map(gpu!(|v: f32| v * «limt»));", "cannot find value `limt`"),
    ("x.map(gpu!(|v: f32| «markd»(v)));", "a function with a similar name exists"),
    ("x.map(gpu!(|v: f32| «marked»(v, v)));", "takes 1 argument"),
    ("points.map(gpu!(|p: Point| p.«z»));", "no field `z`"),
    ("x.map(gpu!(|v: f32| { let sum = 0.0; «sum += v»; sum }));", "cannot assign twice"),
    ("x.map(gpu!(|v: f32| «plain»(v)));", "write `#[wycl::device]` above the function"),
    ("points.map(gpu!(|p: Point| p.«norm»()));", "write `#[wycl::device]` above its `impl`"),
    ("points.map(gpu!(|p: Point| p «+» p));", "write `#[wycl::device]` above its `impl`"),
    ("points.map(gpu!(|p: Point| p «==» p));", "above the type's `derive`"),
    ("x.map(gpu!(|v: f32| v + «Mode::Fast» as u8 as f32));", "mark a struct or an enum of yours"),
    ("x.map(gpu!(|v: f32| v * «weights»[0]));", "`upload` the data"),
    ("x.map(gpu!(|v: f32| x[«v as u32»]));", "write `as usize`"),
    (
        "let mut total = 0.0; x.map(gpu!(|v: f32| { «total» += v; v }));",
        "cannot change what it captures",
    ),
    ("x.map(gpu!(|v: f32| { «x[0]» = v; v }));", "cannot change what it captures"),
    (
        "x.map(gpu!(|v: f32| { let mut all = «Vec::new()»; all.push(v); all[0] }));",
        "cannot allocate",
    ),
    ("x.map(gpu!(|v: f32| { «println!(\"{v}\")»; v }));", "cannot print"),
    ("x.map(gpu!(|v: f32| { let name = «\"v\"»; v }));", "has no text"),
    ("x.map(gpu!(|v: f32| (v as f64).«sin»()));", "this function of `f64` cannot run on a GPU"),
    (
        "x.map(gpu!(|v: f32, n: usize| n.«wrapping_sub»(1) as u32));",
        "this function of `usize` cannot run on a GPU",
    ),
    ("x.map(gpu!(|v: f32| { let n = «v as isize»; v }));", "cannot hold a value of type `isize`"),
    ("x.map(gpu!(|v: f32| { for n in «0..» { break; } v }));", "a range with both ends"),
    (
        "x.map(gpu!(|v: f32| { let (mut a, mut b) = (v, v); let r = «if v > 0.0 { &mut a } else { &mut b }»; v }));",
        "`&mut f32`",
    ),
    (
        "#[wycl::device] fn f(n: u32) -> u32 { if n == 0 { 1 } else { «f»(n - 1) } } x.map(gpu!(|v: f32| f(3)));",
        "cannot call itself",
    ),
    ("points.map(gpu!(|p: Point| p «*» p));", "cannot multiply `Point` by `Point`"),
    ("#[wycl::device] fn f(v: f32) -> u32 { «v * 2.0» }", "mismatched types"),
    ("#[wycl::device] fn f(v: f32) -> f32 { v.«sqroot»() }", "no method named `sqroot`"),
    ("#[wycl::device] #[derive(Clone, Copy)] enum Shape { Circle«(f32)» }", "cannot have fields"),
    (
        "#[wycl::device] #[derive(Clone, Copy, PartialEq, Element)] enum «Kind» { A } #[derive(Clone, Copy, Element)] struct Event { kind: Kind } gpu!(|e: Event| e.kind == Kind::A);",
        "store a `u8`",
    ),
    (
        "let camera = (limit, weights); gpu!(|v: f32| v * «camera».0);",
        "write `let field = name.field;`",
    ),
    (
        "Custom::binary(gpu!(|a: f32, b: f32| a + b)).identity(«limit»);",
        "`gpu!(|| Summary::EMPTY)`",
    ),
    (
        "#[wycl::device] #[derive(Clone, Copy)] enum Fill { None } use Fill::*; gpu!(|v: u32| «None» as u32);",
        "with its enum's name",
    ),
    (
        "#[wycl::device] #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)] struct P(u32); #[wycl::device] impl P { fn max(&self, other: P) -> P { other } } gpu!(|v: u32| P(v).«max»(P(1)).0);",
        "RenameThisMethod",
    ),
    (
        "trait Ends { fn last(&self) -> Option<&f32>; } impl Ends for [f32; 2] { fn last(&self) -> Option<&f32> { None } } gpu!(|v: [f32; 2]| v.«last»().is_some());",
        "RenameThisMethod",
    ),
    (
        "trait Size { fn abs(&self) -> f32; } impl Size for f32 { fn abs(&self) -> f32 { 1.0 } } gpu!(|v: [f32; 2]| v[0].abs() + v.iter().map(|v| v.«abs»()).sum::<f32>());",
        "RenameThisMethod",
    ),
    (
        "trait Shape { fn area(self) -> f32; } impl Shape for Point { fn area(self) -> f32 { 0.0 } } mod far { #[wycl::device] impl super::Point { pub fn area(&self) -> f32 { self.x } } } gpu!(|p: Point| p.«area»());",
        "RenameThisMethod",
    ),
    (
        "trait Maybe { fn is_some(self) -> bool; } impl Maybe for Option<u32> { fn is_some(self) -> bool { true } } gpu!(|v: u32| v.checked_sub(1).«is_some»());",
        "RenameThisMethod",
    ),
    (
        "#[wycl::device] #[derive(Clone, Copy)] struct P(f32); impl Point { fn into(self) -> P { P(0.0) } } #[wycl::device] impl From<Point> for P { fn «from»(p: Point) -> P { P(p.x) } }",
        "mismatched types",
    ),
    (
        "trait Shape { fn area(self) -> f32; } impl Shape for Point { fn area(self) -> f32 { 0.0 } } #[wycl::device] impl Point { fn area(self) -> f32 { self.x } } gpu!(|p: Point| «<Point as Shape>::area»(p));",
        "mismatched types",
    ),
    ("gpu!(|v: u64| «u32::from»(v));", "`u32: From<u64>` is not satisfied"),
    (
        "gpu!(|v: u32| { let mut all = 0..v; let sum: u32 = (&mut all).«sum»(); sum });",
        "IteratorBehindMutableReference",
    ),
    (
        "gpu!(|v: u32| (0..v).map(|n| n.checked_sub(1)).«sum»::<Option<u32>>().is_some());",
        "cannot run on a GPU",
    ),
    ("gpu!(|v: u32| { let «mut» s: &[u32] = &[1, 2]; s = &[3]; s[0] });", "cannot be reassigned"),
    (
        "gpu!(|(mut a, mut b): (u32, u32)| { let mut p = &mut a; let mut q = &mut b; std::mem::«swap»(&mut p, &mut q); *p });",
        "can only exchange two values",
    ),
    (
        "h.parallel_for([4], gpu!(|i: usize| { let v = from[i]; «from»[i] = v; }));",
        "unless that is a kernel's `writer`",
    ),
    (
        "let y = h.writer(&x); h.parallel_for([4], gpu!(|i: usize| «y»[i] = 1.0));",
        "not declared as mutable",
    ),
    ("let mut a = h.atomic_accessor(&x); h.single_task(gpu!(|| «a[0] += 1.0»));", "`fetch_add`"),
    ("h.single_task(gpu!(|| «from».fill(0.0)));", "cannot borrow"),
    ("h.parallel_for([4], gpu!(|i: usize| to[i].x = «1»));", "mismatched types"),
    ("h.parallel_for([4], «gpu!(|i: usize| from[i])»);", "a kernel returns nothing"),
    ("h.parallel_for([4, 4], «gpu!(|i: usize| to[i].x = 1.0)»);", "is not a kernel for this range"),
    (
        "h.parallel_for([4], «gpu!(|item: NdItem<1>| item.group().barrier())»);",
        "is not a kernel for this range",
    ),
    ("h.parallel_for([4], «|i: usize| {}»);", "write `gpu!(|i: usize| …)`"),
    (
        "h.parallel_for([4], gpu!(|i: usize| { from[i].«fetch_add»(1.0); }));",
        "no method named `fetch_add`",
    ),
    (
        "let a = h.atomic_accessor(&x); h.single_task(gpu!(|| { a[0].«fetch_or»(1.0); }));",
        "`fetch_or`",
    ),
    (
        "gpu!(|item: NdItem<1>| to[0] = item.group().reduce(to[1], «Sum»));",
        "is not an operator for values of `Point`",
    ),
    (
        "gpu!(|item: NdItem<1>| to[0].x = item.group().exclusive_scan(limit, 0.0, «Mean»));",
        "takes no `init`",
    ),
    (
        "gpu!(|item: NdItem<1>| { let n = item.local_id(0); item.group().reduce(n, |a: usize, b: usize| a + b + «n»); });",
        "cannot use a variable from outside it",
    ),
    ("gpu!(|item: NdItem<1>| item.sub_group().«barrier»());", "no method named `barrier`"),
];

/// Any that is older was built with other features, or from older sources.
fn newest_library() -> PathBuf {
    let files = std::fs::read_dir(built("deps")).unwrap().map(|entry| entry.unwrap());
    let libraries = files.filter(|file| {
        file.file_name()
            .to_str()
            .is_some_and(|name| name.starts_with("libwycl-") && name.ends_with(".rlib"))
    });
    libraries.max_by_key(|file| file.metadata().unwrap().modified().unwrap()).unwrap().path()
}

fn errors_of(code: &str) -> Vec<Value> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("user.rs"), format!("{SURROUNDINGS}\n{code}\n}}")).unwrap();
    let mut rustc = Command::new(std::env::var_os("RUSTC").unwrap_or("rustc".into()));
    rustc.args([
        "user.rs",
        "--edition=2024",
        "--crate-type=lib",
        "--emit=metadata",
        "--error-format=json",
    ]);
    rustc.arg(format!("--extern=wycl={}", newest_library().display())).arg("-L").arg(built("deps"));
    let printed =
        String::from_utf8(rustc.current_dir(folder.path()).output().unwrap().stderr).unwrap();
    let all = printed.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    all.filter(|own| {
        own["level"] == "error" && !own["message"].as_str().unwrap().starts_with("aborting")
    })
    .collect()
}

/// The bytes of the user's file that an error is about. For one about a macro's result, that is its call.
fn place_of(error: &Value) -> [u64; 2] {
    let span =
        error["spans"].as_array().unwrap().iter().find(|span| span["is_primary"] == true).unwrap();
    ["byte_start", "byte_end"].map(|end| span[end].as_u64().unwrap())
}

#[test]
fn each_mistake_gives_one_error_in_the_users_own_terms() {
    assert_eq!(errors_of("x.map(gpu!(|v: f32| marked(v) * limit + x[0]));"), [] as [Value; 0]);
    let mut complaints = String::new();
    for (marked, words) in MISTAKES.iter().copied() {
        let start = SURROUNDINGS.len() + 1 + marked.find('«').unwrap();
        let end = SURROUNDINGS.len() + 1 + marked.find('»').unwrap() - '«'.len_utf8();
        let errors = errors_of(&marked.replace(['«', '»'], ""));
        let text =
            String::from_iter(errors.iter().map(|error| error["rendered"].as_str().unwrap()));
        let is_within = |[from, to]: [u64; 2]| start <= from as usize && to as usize <= end;
        let is_generated = text.to_lowercase().contains("__wycl");
        if errors.len() != 1
            || !is_within(place_of(&errors[0]))
            || !text.contains(words)
            || is_generated
        {
            complaints += &format!("{marked}\n{text}\n");
        }
    }
    assert!(complaints.is_empty(), "{complaints}");
}
