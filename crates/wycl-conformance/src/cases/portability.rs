//! Users' WGSL that is valid, and that some platform's compiler takes badly.

use wycl::Error;
use wycl::prelude::*;
use wycl_runtime::internal::{Compiler, Runtime};

use super::iota;
use crate::harness::{Bench, Checked, Failure, IS_REHEARSAL};

cases!(
    aliases_of_arrays,
    aliases_that_metal_refuses,
    vectors_at_run_time_indices,
    pointers_to_columns,
    stores_at_run_time_indices,
    stores_that_fxc_refuses,
    barriers_that_fxc_refuses,
    barriers_beside_a_subtracted_sum,
    bools_through_nested_loops,
    negative_integers_as_unsigned,
    fields_of_bits_are_shifted,
    large_floats_are_whole,
    sums_of_one_term_wrap,
    large_integers_round_once,
    nan_and_infinity,
    comparisons_with_nan,
    errors_after_a_comparison_keep_their_place,
    quotients_by_zero_are_stored
);

const INFINITY: f32 = f32::INFINITY;

async fn aliases_of_arrays(bench: &Bench) -> Checked {
    let functions = "alias Rows = array<Row, 2>;
        alias Row = array<Word, LEN>;
        alias Word = u32;
        const LEN = 5u;
        fn same(row: Row) -> array<u32, 5> { return row; }
        fn add(rows: Rows) -> Row {
            var sum: Row= rows[0];
            var other = rows[1];
            for (var n = Word(); n < LEN; n++) { sum[n] += other[n]; }
            return sum;
        }
        alias hidden = u32;
        fn twice(hidden: u32) -> u32 { return 2u * hidden; }";
    let add = Custom::binary("same(add(array(a, Row(b[0], b[1], b[2], b[3], twice(b[4]) / 2u))))");
    let rows = bench.native.upload(&iota(100, |n| [n, 2 * n, 1, 0, n % 2]))?;
    ensure_eq!(rows.reduce(add.functions(functions)).await?, [4950, 9900, 100, 0, 50]);
    Ok(())
}

async fn aliases_that_metal_refuses(bench: &Bench) -> Checked {
    // Its MSL is not meant to compile, so a rehearsal must not collect it.
    if IS_REHEARSAL.get() {
        return Ok(());
    }
    let functions = "alias Row = array<u32, 5>;
        fn first(row: Row) -> u32 { let Row = row[0]; return Row; }";
    let last = Custom::binary("array(first(a), b[1], b[2], b[3], b[4])").functions(functions);
    let outcome = bench.native.upload(&[[1u32; 5], [2; 5]])?.reduce(last).await;
    if bench.native.compiler() == Compiler::Metal {
        ensure_error!(outcome, Error::Backend { cause } if cause.contains("`alias` of an array"));
    } else {
        ensure_eq!(outcome?, [1, 2, 2, 2, 2]);
    }
    Ok(())
}

async fn vectors_at_run_time_indices(bench: &Bench) -> Checked {
    let values = [-INFINITY, 2.0, f32::NAN, -0.0];
    let (x, out) = (bench.native.upload(&[values])?, bench.native.zeros::<[f32; 4]>(4)?);
    bench.native.submit(|h| {
        h.read("x", &x);
        h.write("out", &out);
        let body = "let value = x[0];
            var variable = value;
            let columns = mat2x2(value.xy, value.zw);
            let column = columns[id.x / 2u];
            out[id.x] = vec4(value[id.x], variable[i32(id.x)], column[id.x % 2u], x[0][id.x]);";
        h.parallel_for([4], body)
    })?;
    for (found, value) in out.download().await?.into_iter().zip(values) {
        ensure_eq!(found.map(f32::to_bits), [value.to_bits(); 4]);
    }
    Ok(())
}

async fn pointers_to_columns(bench: &Bench) -> Checked {
    let values = [-INFINITY, 2.0, 3.0, INFINITY];
    let (x, out) = (bench.native.upload(&[values])?, bench.native.zeros::<[f32; 4]>(2)?);
    let run = |statements: &str| {
        let body = format!("var m = mat2x2(x[0].xy, x[0].zw); var n = id.x; {statements}");
        bench.native.submit(|h| {
            h.read("x", &x);
            h.write("out", &out);
            h.parallel_for([2], &body)
        })
    };
    run("let column = &m[n];
        n = 1u - n;
        let before = *column;
        m[0].y = 7.0;
        out[id.x] = vec4(before, (*column)[n], 2.0 * column.y);")?;
    let expected = [[-INFINITY, 2.0, 7.0, 14.0], [3.0, INFINITY, 3.0, INFINITY]];
    ensure_eq!(out.download().await?, expected);

    let passed_on = run("let column = &m[n]; let same = column; out[id.x] = (*same).xyxy;");
    if bench.native.compiler() == Compiler::Fxc {
        ensure_error!(passed_on, Error::Backend { cause } if cause.contains("write `m[i]`"));
    } else {
        passed_on?;
        let expected = [[-INFINITY, 2.0, -INFINITY, 2.0], [3.0, INFINITY, 3.0, INFINITY]];
        ensure_eq!(out.download().await?, expected);
    }
    Ok(())
}

#[derive(Clone, Copy, Debug, PartialEq, Element)]
struct Counts {
    total: u32,
    by_five: [u32; 5],
    by_three: [u32; 3],
    by_both: [[u32; 5]; 2],
}

async fn stores_at_run_time_indices(bench: &Bench) -> Checked {
    let lift = "var counts = Counts();
        counts.total = 1u;
        counts.by_five[value % 5u] = 1u;
        counts.by_three[value % 3u]++;
        counts.by_both[value % 2u][value % 5u] += value;
        return counts;";
    let combine = "var sum = a;
        var other = b;
        for (var n = 0u; n < 5u; n++) {
            sum.by_five[n] += other.by_five[n];
            add_to(&sum, n, other.by_both[0][n], other.by_both[1][n]);
        }
        return Counts(a.total + b.total, sum.by_five, a.by_three + b.by_three, sum.by_both);";
    let add_to = "fn add_to(counts: ptr<function, Counts>, n: u32, even: u32, odd: u32) {
        (*counts).by_both[0][n] += even;
        (*counts).by_both[1][n] += odd;
    }";
    let count = Custom::<u32, Counts>::new("counts").functions(add_to).lift(lift).combine(combine);
    let mut expected =
        Counts { total: 103, by_five: [0; 5], by_three: [0; 3], by_both: [[0; 5]; 2] };
    for n in 0..103 {
        expected.by_five[n % 5] += 1;
        expected.by_three[n % 3] += 1;
        expected.by_both[n % 2][n % 5] += n as u32;
    }
    ensure_eq!(bench.native.upload(&iota(103, |n| n))?.reduce(count).await?, expected);
    Ok(())
}

async fn stores_that_fxc_refuses(bench: &Bench) -> Checked {
    let (queue, out) = (&bench.native, bench.native.zeros::<u32>(8)?);
    let through_a_pointer = "var tally: Tally;
        let item = &tally.items[id.x];
        *item = 7u;
        out[id.x] = tally.items[id.x + out[id.x]];";
    let by_everyone = "shared_value = out[0] + 7u; workgroupBarrier(); out[id.x] = shared_value;";
    for (body, advice) in [(through_a_pointer, "plain statement"), (by_everyone, "local_linear_id")]
    {
        out.fill(0)?;
        let submitted = queue.submit(|h| {
            h.write("out", &out);
            h.functions("struct Tally { total: u32, items: array<u32, 8> }");
            h.functions("var<workgroup> shared_value: u32;");
            h.parallel_for_nd_range([8], [8], body)
        });
        if queue.compiler() == Compiler::Fxc {
            ensure_error!(submitted, Error::Backend { cause } if cause.contains(advice));
        } else {
            submitted?;
            ensure_eq!(out.download().await?, [7; 8]);
        }
    }
    Ok(())
}

async fn barriers_that_fxc_refuses(bench: &Bench) -> Checked {
    // Elsewhere nothing says what such a kernel does, so it must not run.
    if bench.native.compiler() == Compiler::Fxc {
        let out = bench.native.zeros::<u32>(8)?;
        let prepared = bench.native.prepare(|h| {
            h.write("out", &out);
            h.local::<u32>("tile", 8);
            let body = "if id.x > 5u { return; } tile[id.x] = id.x; workgroupBarrier(); out[id.x] = tile[5u - id.x];";
            h.parallel_for_nd_range([8], [8], body)
        });
        ensure_error!(prepared, Error::Backend { cause } if cause.contains("refuses a barrier"));
        return Ok(());
    }
    Err(Failure::Lacks("FXC"))
}

async fn barriers_beside_a_subtracted_sum(bench: &Bench) -> Checked {
    let x = bench.native.upload(&iota(64, |n| n * n))?;
    let terms: Vec<_> = (52..64).map(|n| format!("tile[{n}]")).collect();
    let sum = terms.join(" + ");
    bench.native.submit(|h| {
        h.read_write("x", &x);
        h.local::<u32>("tile", 64);
        let body = format!("tile[id.x] = x[id.x]; workgroupBarrier(); x[id.x] -= {sum};");
        h.parallel_for_nd_range([64], [64], &body)
    })?;
    let sum: u32 = (52..64).map(|n| n * n).sum();
    ensure_eq!(x.download().await?, iota(64, |n| (n * n).wrapping_sub(sum)));
    Ok(())
}

async fn bools_through_nested_loops(bench: &Bench) -> Checked {
    let x = bench.native.upload(&iota(36, |n| u32::from(n != 20)))?;
    let out = bench.native.zeros::<[u32; 3]>(7)?;
    bench.native.submit(|h| {
        h.read("x", &x);
        h.write("out", &out);
        let body = "var all_set = true;
            var pair = vec2(true);
            var any_clear = false;
            for (var row = 0u; row < id.x; row++) {
                var in_row = true;
                var in_pair = vec2(true);
                var clear_in_row = false;
                for (var n = 6u * row; n < 6u * row + x_len() / 6u; n++) {
                    in_row &= x[n] != 0u;
                    in_pair = in_pair & vec2(x[n] != 0u) & vec2(true, n != 99u);
                    clear_in_row |= x[n] == 0u;
                }
                all_set = all_set & in_row;
                pair &= in_pair;
                any_clear = any_clear | clear_in_row;
            }
            out_store(id.x, vec3(u32(all_set), u32(pair.y), u32(!any_clear)));";
        h.parallel_for([7], body)
    })?;
    ensure_eq!(out.download().await?, iota(7, |rows| [u32::from(rows <= 3); 3]));
    Ok(())
}

async fn nan_and_infinity(bench: &Bench) -> Checked {
    let x = bench.native.upload(&[1.0, f32::NAN, -INFINITY, 0.0])?;
    let out = bench.native.zeros::<[u32; 4]>(4)?;
    bench.native.submit(|h| {
        h.read("x", &x);
        h.write("out", &out);
        h.functions(
            "fn is_infinite(x: f32) -> bool { return (bitcast<u32>(x) & 0x7fffffffu) == 0x7f800000u; }
            fn lowest(sign: u32) -> f32 { return bitcast<f32>(0x7f800000u | (sign << 31u)); }",
        );
        let body = "let value = x[id.x];
            out[id.x] = vec4(
                u32(wycl_f32_is_nan(value)),
                u32(is_infinite(value)),
                bitcast<u32>(lowest(1u)),
                bitcast<u32>(wycl_f32_from_bits(0x7f800000u)),
            );";
        h.parallel_for([4], body)
    })?;
    let row = |n| [u32::from(n == 1), u32::from(n == 2), (-INFINITY).to_bits(), INFINITY.to_bits()];
    ensure_eq!(out.download().await?, iota(4, row));

    let least = Custom::binary("min(a, b)").identity("wycl_f32_from_bits(0x7f800000u)");
    let rows = bench.native.upload(&[3.0, INFINITY, INFINITY, -INFINITY, 1.0])?;
    let minima = rows.reduce(least).segments_from_host(&[0, 2, 2, 3, 5]).await?;
    ensure_eq!(minima.as_slice(), [3.0, INFINITY, INFINITY, -INFINITY]);
    Ok(())
}

async fn comparisons_with_nan(bench: &Bench) -> Checked {
    type OnHost = fn(f32, f32) -> bool;
    let conditions: [(_, OnHost); 24] = [
        ("a == b", |a, b| a == b),
        ("a != b", |a, b| a != b),
        ("a < b", |a, b| a < b),
        ("a <= b", |a, b| a <= b),
        ("a > b", |a, b| a > b),
        ("a >= b", |a, b| a >= b),
        ("a != a", |a, _| a.is_nan()),
        ("b == b", |_, b| !b.is_nan()),
        ("a >= a", |a, _| !a.is_nan()),
        ("a != 5.0", |a, _| a != 5.0),
        ("!(a == 5)", |a, _| a != 5.0),
        ("!(b < 5e+0)", |_, b| b.is_nan() || b >= 5.0),
        ("-b >= -LIMIT", |_, b| b <= 4.0),
        ("a < LIMIT || a >= LIMIT", |a, _| !a.is_nan()),
        ("all(vec2(3.0, 5.0) != vec2(a))", |a, _| a != 3.0 && a != 5.0),
        ("any(vec3(a, b, 9.0) <= vec3(3.5))", |a, b| a <= 3.5 || b <= 3.5),
        ("array<f32, 2>(a, b)[id.x % 1u] > array(b, 1)[0]", |a, b| a > b),
        ("Span(a, vec2(b)).ends.y < Span(a, vec2(b)).start", |a, b| b < a),
        ("is_below(b, 3.5)", |_, b| b < 3.5),
        ("is_missing(&kept)", |a, _| a.is_nan()),
        ("rank(a) == 2u", |a, _| a.is_nan()),
        ("(a != b) != (id.x < 1u << 8u)", |a, b| a == b),
        ("bitcast<u32>(a) << 1u > 0xff000000u", |a, _| a.is_nan()),
        ("b < bitcast<f32>(0x7f800000u | (id.x >> 8u))", |_, b| b < INFINITY),
    ];
    let functions = "const LIMIT = select(3, 4, 1.0 < 2.0);
        struct Span { start: f32, ends: vec2f }
        fn is_below(x: f32, limit: f32) -> bool { if x >= limit { return false; } return x < limit; }
        fn is_missing(x: ptr<function, f32>) -> bool { return *x != *x; }
        fn rank(x: f32) -> u32 { if x < 4.0 { return 0u; } else if x >= 4.0 { return 1u; } return 2u; }";
    let values = [3.0, f32::NAN, 5.0, -INFINITY, -f32::NAN, INFINITY, 0.0, -0.0];
    let pairs = iota(64, |n| [values[n as usize / 8], values[n as usize % 8]]);
    let (x, out) = (bench.native.upload(&pairs)?, bench.native.zeros::<u32>(24 * 64)?);
    let mut body = "let a = x[id.x].x; let b = x[id.x].y; var kept = a;".to_owned();
    for (n, (condition, _)) in conditions.iter().enumerate() {
        body += &format!("out[{n}u * 64u + id.x] = u32({condition});\n");
    }
    bench.native.submit(|h| {
        h.read("x", &x);
        h.write("out", &out);
        h.functions(functions);
        h.parallel_for([64], &body)
    })?;
    let found = out.download().await?;
    let first_wrong = |((condition, holds), found): (&(&str, OnHost), &[u32])| {
        let is_wrong = |&(&[a, b], &found): &(&[f32; 2], &u32)| found != u32::from(holds(a, b));
        let ([a, b], found) = pairs.iter().zip(found).find(is_wrong)?;
        Some(format!("`{condition}` is {found} for {a} and {b}"))
    };
    let wrong: Vec<_> = conditions.iter().zip(found.chunks(64)).filter_map(first_wrong).collect();
    ensure!(wrong.is_empty(), "{}", wrong.join("; "));

    let is_not_small = x.map::<bool>("!(x.x < 4.0) && x.y != x.y").await?.into_vec();
    let holds = |&[a, b]: &[f32; 2]| (a.is_nan() || a >= 4.0) && b.is_nan();
    ensure_eq!(is_not_small, pairs.iter().map(holds).collect::<Vec<_>>());
    Ok(())
}

async fn errors_after_a_comparison_keep_their_place(bench: &Bench) -> Checked {
    let x = bench.native.upload(&[1.0f32])?;
    let outcome = x.map::<bool>("x != 1.0 / x && x < typo").await;
    ensure_error!(outcome, Error::Shader { location: Some(at), .. } if at.column == 21);
    Ok(())
}

/// WGSL leaves their values open, but the output must not keep earlier ones.
async fn quotients_by_zero_are_stored(bench: &Bench) -> Checked {
    let quotients = [
        "x / (x - x)",
        "x / zero",
        "1 / zero",
        "x / 0.0",
        "x / NOTHING",
        "divided.y",
        "(x / vec3(zero)).z",
        "x % zero",
        "rest",
        "inverseSqrt(zero)",
        "normalize(vec2(zero)).x",
        "smoothstep(zero, zero, x)",
    ];
    let (input, out) = (bench.native.upload(&[1.5f32])?, bench.native.upload(&[77.0f32; 12])?);
    let mut body = "const NOTHING = 0.0; let x = input[0]; let zero = 0.0;
        var divided = vec2(x); divided /= zero;
        var rest = x; rest %= zero;"
        .to_owned();
    for (n, quotient) in quotients.iter().enumerate() {
        body += &format!("out[{n}] = {quotient};\n");
    }
    bench.native.submit(|h| {
        h.read("input", &input);
        h.write("out", &out);
        h.single_task(&body)
    })?;
    let found = quotients.into_iter().zip(out.download().await?);
    let stale: Vec<_> = found.filter(|(_, value)| *value == 77.0).collect();
    ensure!(stale.is_empty(), "nothing is stored for {stale:?}");
    Ok(())
}

async fn fields_of_bits_are_shifted(bench: &Bench) -> Checked {
    let (words, out) = (bench.native.upload(&[u32::MAX, 10])?, bench.native.zeros::<u32>(6)?);
    let body = "let n = words[1] & 7u;
        out[0] = ((words[0] >> 8u) & 0xffu) / 2u;
        out[1] = ((words[0] >> 9u) & 0xffu) >> n;
        var field = (words[0] >> 10u) & 0xffu;
        field >>= n;
        out[2] = field;
        out[3] = wycl_u64_shr(wycl_u64_from_u32((words[0] >> 11u) & 0xffu), n).lo;
        out[4] = wycl_u64_div(wycl_u64((words[0] >> 12u) & 0xffu, 0u), wycl_u64(4u, 0u)).lo;
        out[5] = u32((i32(words[0] << 8u) >> 24u) >> n);";
    bench.native.submit(|h| {
        h.read("words", &words);
        h.write("out", &out);
        h.single_task(body)
    })?;
    ensure_eq!(out.download().await?, [127, 63, 63, 63, 63, u32::MAX]);
    Ok(())
}

async fn large_floats_are_whole(bench: &Bench) -> Checked {
    let out = bench.native.zeros::<f32>(5)?;
    bench.native.submit(|h| {
        h.write("out", &out);
        h.single_task(
            "let x = 1e20f; out[0] = trunc(x); out[1] = floor(x); out[2] = ceil(x); out[3] = round(x); out[4] = x - fract(x);",
        )
    })?;
    ensure_eq!(out.download().await?, [1e20; 5]);
    Ok(())
}

async fn negative_integers_as_unsigned(bench: &Bench) -> Checked {
    let (signed, unsigned) =
        (bench.native.upload(&[-1i32, 6])?, bench.native.upload(&[u32::MAX, 6])?);
    let out = bench.native.upload(&[77u32; 5])?;
    let body = "let x = signeds[0]; let bits = unsigneds[0]; let six = unsigneds[1];
        if x < 0 {
            out[0] = u32(six < u32(x));
            out[1] = u32(six < bitcast<u32>(x));
            let sum = wycl_i64_add(wycl_i64_from_i32(x), wycl_i64_from_i32(signeds[1]));
            out[2] = sum.lo;
            out[3] = u32(sum.hi);
        }
        if i32(bits) < 0 { out[4] = u32(six < bits); }";
    bench.native.submit(|h| {
        h.read("signeds", &signed);
        h.read("unsigneds", &unsigned);
        h.write("out", &out);
        h.single_task(body)
    })?;
    ensure_eq!(out.download().await?, [1, 1, 5, 0, 1]);
    Ok(())
}

async fn sums_of_one_term_wrap(bench: &Bench) -> Checked {
    let x = bench.native.upload(&[7, u32::MAX - 1])?;
    let found = x.map::<[u32; 2]>("vec2(u32(x + 2u < x + 1u), min(x + 2u, x + 1u))").await?;
    ensure_eq!(*found, [[0, 8], [1, 0]]);
    let twice = gpu!(|x: u32| {
        let once = u64::from(x) + 1;
        once + 1
    });
    ensure_eq!(*x.map(twice).await?, [9, 1 << 32]);
    Ok(())
}

async fn large_integers_round_once(bench: &Bench) -> Checked {
    // Each is just beside the midpoint of two floats, or on it.
    let values = iota(600, |n| 0xf000_007f + (n / 3) * 0x1_0100 + n % 3);
    let found = bench.native.upload(&values)?.map(gpu!(|x: u32| x as f32)).await?;
    ensure_eq!(*found, *Vec::from_iter(values.iter().map(|&x| x as f32)));
    Ok(())
}
