//! The conformance suite runs what is rewritten. These hold the types to naga's.

use naga::valid::{Capabilities, ValidationFlags, Validator};
use naga::{BinaryOperator as Op, Expression, ScalarKind, TypeInner};

use super::{Compiler, guard};
use crate::workarounds::{Workaround, Workarounds};

fn shader(statements: &str) -> String {
    format!(
        "fn f(n: u32, x: f32, p: bool, v: vec3f, to: ptr<function, Body>) {{
            var m: mat2x3<f32>; var body = *to; var y = x;
            /*<*/{statements}/*>*/
        }}
        const HALF = ONE / 2; const ONE = 1.0; const NONE = 0; const TABLE = array(1, 2.5);
        struct Body {{ @align(16) at: Place, tracks: array<array<vec2<f32>, 1 << 1>, LEN>, x: i32, }}
        alias Place = vec4<f32>; const LEN = 2u;
        struct Grid {{ zero: u32 }} struct Params {{ grid: Grid }}
        @group(0) @binding(0) var<uniform> wycl_params: Params;
        @group(0) @binding(1) var<storage, read_write> words: array<atomic<u32>>;
        var<workgroup> common_body: Body; var<private> scale = 2.0;
        @must_use fn step(a: vec2u) -> vec2<u32> {{ return a; }}
        fn nothing(x: f32) {{}}"
    )
}

/// The rewritten `statements`, with blanks for the start of the helpers' names.
fn guarded(compiler: Compiler, statements: &str) -> String {
    let source = shader(statements);
    let text = guard(compiler, Workarounds::default(), &source, &|_| true)
        .map_or(source, |edited| edited.text);
    let (start, end) = (text.find("/*<*/").unwrap() + 5, text.find("/*>*/").unwrap());
    text[start..end].replace(" wycl_private_compare", "compare").replace("wycl_private_", "")
}

/// How many comparisons of floats naga finds in `f`, if `source` is valid.
fn comparisons_of_floats(source: &str) -> Result<usize, String> {
    let module =
        naga::front::wgsl::parse_str(source).map_err(|error| error.emit_to_string(source))?;
    let info = Validator::new(ValidationFlags::all(), Capabilities::all()).validate(&module);
    let info = info.map_err(|error| error.emit_to_string(source))?;
    let mut functions = module.functions.iter();
    let (handle, f) = functions.find(|(_, f)| f.name.as_deref() == Some("f")).unwrap();
    let is_float = |ty: &TypeInner| ty.scalar_kind() == Some(ScalarKind::Float);
    let compares = |(_, expression): &(_, &Expression)| match **expression {
        Expression::Binary { op: Op::Less | Op::Equal | Op::NotEqual, left, .. } => {
            is_float(info[handle][left].ty.inner_with(&module.types))
        }
        _ => false,
    };
    Ok(f.expressions.iter().filter(compares).count())
}

#[test]
fn every_comparison_of_floats_is_found_and_no_other() {
    let expressions = "x; n; v; v.zy; v[n]; -y; *&y; m[n]; m[1].z; m * v.xy; v * m; (2 * m)[0];
        (m * transpose(m))[n]; (m + m)[n]; determinant(transpose(m) * m); mat2x2(x, 1, 2, 3)[n];
        mat3x2f()[n]; body.at; body.x; to.tracks[n][1]; (*to).at.xw; Body().at * x; Place(x);
        workgroupUniformLoad(&common_body).at; scale; TABLE[n]; array(1, 2)[n]; array(1, x)[0];
        array<vec2f, LEN>()[n]; vec2(n); vec2(1, x); vec4(v, 1); vec3<i32>(v); vec2f(vec2(n)); f32(p);
        vec2<f32>() + x; 1 << n; n >> 1u; select(1, 2, p); select(1, 2.0, p); select(v, v, v < v);
        dot(v, v); dot(vec2(n), vec2(1)); length(v); distance(v, v); cross(v, v); mix(v, v, x);
        abs(body.x); max(1, x); clamp(n, 1, 2); sign(body.x); ldexp(1.0, body.x); sqrt(2) * f32(n);
        frexp(v).fract; frexp(x).exp; modf(x).whole; normalize(v) / x; smoothstep(0, 1, x); v % 0.5e-1;
        pack2x16float(v.xy); unpack2x16float(n); unpack4x8unorm(n); unpack4xU8(n); countOneBits(n);
        extractBits(body.x, n, n); atomicLoad(&words[n]); arrayLength(&words); step(vec2(n));
        atomicCompareExchangeWeak(&words[0], n, n).old_value; bitcast<f32>(n); bitcast<vec3i>(v);
        bitcast<f32>(-1) / x; subgroupAdd(v); subgroupShuffle(x, n); subgroupBallot(p); inverseSqrt(x);
        0xe-n; 0x1f + n; 0x1p-1f * x; 1.e+1 / x; .5 * x; 1f / x; x / HALF; x / NONE; n / 2 % n";
    for expression in expressions.split(';') {
        let statements =
            format!("let a = {expression}; _ = a < a; _ = ({expression}) != {expression};");
        let source = shader(&statements);
        comparisons_of_floats(&source).unwrap_or_else(|error| panic!("{error}"));
        for compiler in [Compiler::Other, Compiler::Llvmpipe] {
            let edited = guard(compiler, Workarounds::default(), &source, &|_| true);
            let left =
                comparisons_of_floats(edited.as_ref().map_or(&source, |edited| &edited.text));
            let left = left.unwrap_or_else(|error| panic!("{expression}: {error}"));
            assert!(left == 0 || compiler == Compiler::Llvmpipe, "{expression}");
        }
    }
}

#[test]
fn names_follow_their_scopes() {
    for (given, expected) in [
        ("{ let x = n; _ = x < x; } _ = x < x;", "{ let x = n; _ = x < x; } _ = compare_0(x , x);"),
        (
            "for (var x = 0; x < 2; x++) { _ = x < x; } if (x) < y {}",
            "for (var x = 0; x < 2; x++) { _ = x < x; } if compare_0((x) , y) {}",
        ),
        ("{ let n = f32(n < n); _ = n<n; }", "{ let n = f32(n < n); _ = compare_0(n,n); }"),
        (
            "loop { var<function> vec2 = x; continuing { break if vec2 < y; } }",
            "loop { var<function> vec2 = x; continuing { break if compare_0(vec2 , y); } }",
        ),
        ("if-x<y {}", "ifcompare_0(-x,y) {}"),
    ] {
        assert_eq!(guarded(Compiler::Metal, given), expected);
        let edited =
            guard(Compiler::Metal, Workarounds::default(), &shader(given), &|_| true).unwrap();
        assert_eq!(comparisons_of_floats(&edited.text), Ok(0));
    }
}

#[test]
fn constants_stay_constants() {
    for given in [
        "let k: u32 = select(1, 2, HALF < 1.0); y = ONE / HALF;",
        "const BITS = bitcast<f32>(1u); const_assert bitcast<u32>(1f) > 0;",
        "switch n { case bitcast<u32>(1f), default {} }",
        "var a: array<f32, bitcast<u32>(0f) + 1>;",
        "y = x / 2.0 + x / -ONE + f32(n / n);",
    ] {
        assert_eq!(guarded(Compiler::Other, given), given);
    }
}

#[test]
fn each_compiler_gets_what_it_needs() {
    let given =
        "y /= x - x; _ = x/x!=5. /* != */ && n != 1u || bitcast<f32>(n) < f32(bitcast<u32>(x));";
    for (compiler, expected) in [
        (
            Compiler::Driver,
            "y /= x - x; _ = !(x/x==5.) /* != */ && n != 1u || bitcast<f32>(n) < f32(bitcast<u32>(x));",
        ),
        (
            Compiler::Llvmpipe,
            "y /= hide_0(x - x); _ = !(x/hide_0(x)==5.) /* != */ && n != 1u || bitcast<f32>(n) < f32(bitcast<u32>(x));",
        ),
        (
            Compiler::Metal,
            "y /= hide_0(x - x); _ = compare_1(x/hide_0(x),5.) /* != */ && n != 1u \
             || compare_4(hide_2(bitcast<i32>(n)) , f32(bitcast<u32>(hide_3(x))));",
        ),
    ] {
        assert_eq!(guarded(compiler, given), expected);
    }
}

#[test]
fn fxc_cannot_see_what_is_subtracted_beside_a_barrier() {
    let given = "body.x -= -body.x - 1; _ = vec2(1u) - vec2(n); y -= -x; body.x--;";
    assert_eq!(guarded(Compiler::Fxc, given), given);
    let given = format!("workgroupBarrier(); {given}");
    assert_eq!(
        guarded(Compiler::Fxc, &given).replace("(wycl_params.grid.zero)", ""),
        "workgroupBarrier(); body.x -= ((-((body.x) >> u32) - 1) >> u32); \
         _ = vec2(1u) - ((vec2(n)) >> vec2<u32>); y -= -x; body.x--;"
    );
}

#[test]
fn fxc_cannot_follow_an_integer_to_the_other_sign() {
    let given = "_ = u32(body.x); _ = bitcast<vec2i>(vec2(n)); _ = u32(x) + u32(p) + u32(NONE);";
    assert_eq!(
        guarded(Compiler::Fxc, given).replace("wycl_params.grid.", ""),
        "_ = u32((bitcast<u32>(body.x) + zero)); \
         _ = bitcast<vec2i>((bitcast<vec2<u32>>(vec2(n)) + zero)); _ = u32(x) + u32(p) + u32(NONE);"
    );
}

#[test]
fn fxc_cannot_see_that_a_field_is_shifted() {
    let given = "_ = n / 2u + (n >> 1u) + (n >> n); body.x >>= n; y /= x;";
    assert_eq!(
        guarded(Compiler::Fxc, given).replace(" reverseBits(reverseBits", "("),
        "_ = ((n)) / 2u + (n >> 1u) + (((n)) >> n); body.x = ((body.x)) >> ( n); y /= x;"
    );
}

#[test]
fn fxc_cannot_see_that_two_sums_have_a_common_term() {
    let given = "_ = n + 2u < n + 1u; _ = min(n, n + 1u); _ = n < 7u;";
    assert_eq!(
        guarded(Compiler::Fxc, given).replace(" reverseBits(reverseBits", "("),
        "_ = n + 2u < ((n + 1u)); _ = min(n, ((n + 1u))); _ = n < 7u;"
    );
}

#[test]
fn offsets_lead_back_to_the_source() {
    let source = shader("_ = x < y / x; let marker = 1;");
    let edited = guard(Compiler::Metal, Workarounds::default(), &source, &|_| true).unwrap();
    let found = edited.original_offset(edited.text.find("marker").unwrap());
    assert_eq!(Some(found), source.find("marker"));
}

#[test]
fn any_text_is_read_to_its_end() {
    let source = shader("for (var k = 1.5e-3; k < x; k /= y) { _ = bitcast<f32>(n) != TABLE[n]; }");
    let broken = (0..source.len()).step_by(3).flat_map(|at| {
        let (front, back) = source.split_at(at);
        [
            front.to_owned(),
            back.to_owned(),
            [front, "é", back].concat(),
            [front, &back[1..]].concat(),
        ]
    });
    let deep = ["(", "-", "x[", "array<", "{", "x <"].map(|part| shader(&part.repeat(20_000)));
    for text in broken.chain(deep) {
        let edited = guard(Compiler::Other, Workarounds::default(), &text, &|_| true);
        assert!(edited.is_none_or(|edited| edited.text.len() > text.len()));
    }
}

#[test]
fn workarounds_rewrite_their_own_forms() {
    let shift = "<< u32(wycl_params.grid.zero))";
    for (workaround, given, expected) in [
        (
            Workaround::ExchangedStores,
            "atomicStore(&cell, n);",
            "atomicExchange(&cell, n);".to_owned(),
        ),
        (
            Workaround::ExactHalves,
            "_ = unpack2x16float(n).y;",
            "_ = wycl_private_halves_1(n).y;".into(),
        ),
        (Workaround::HiddenDividends, "_ = n * n % 3;", format!("_ = ((n * n) {shift} % 3;")),
        (Workaround::HiddenDividends, "h /= n + 1;", format!("h = ((h) {shift} / ( n + 1);")),
    ] {
        let source =
            format!("var<workgroup> cell: atomic<u32>; fn f(n: u32) {{ var h = n; {given} }}");
        let guarded = |workarounds| guard(Compiler::Driver, workarounds, &source, &|_| true);
        let text = guarded(Workarounds::default().with(workaround)).unwrap().text;
        assert!(text.contains(&expected), "{text}");
        assert!(guarded(Workarounds::default()).is_none());
    }
}
