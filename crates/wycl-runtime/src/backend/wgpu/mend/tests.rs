//! A change that makes a shader invalid is dropped, so these check that each kind is really rewritten.
//! The conformance suite runs the results.

use super::{Compiler, mend};

/// The mended `statements`, with blanks for the names that rules make up, or else the error.
fn mended(compiler: Compiler, statements: &str) -> String {
    let source = format!(
        "struct Tally {{ total: u32, items: array<u32, 5>, pairs: array<vec2<f32>, 2> }}
        var<workgroup> common_tally: Tally;
        var<workgroup> count: atomic<u32>;
        struct Table {{ words: array<u32, 40>, rows: array<array<Tally, 2>, 2> }}
        fn same(table: Table) -> Table {{ return table; }}
        var<private> table: Table;
        var<workgroup> common_table: Table;
        var<private> own: Tally;
        fn next() -> u32 {{ own.items[0]++; return 1u; }}
        fn f(n: u32, x: f32, p: bool, pointer: ptr<function, Tally>, vector: ptr<function, vec2<f32>>) {{
            var s: Tally; var all: array<Tally, 2>; var v = vec3(x); var m: mat2x2<f32>; var q = p;
            /*<*/{statements}/*>*/
        }}"
    );
    let mended = match mend(compiler, &source, &|_| true) {
        Ok(mended) => mended.unwrap_or(source),
        Err(error) => return error.to_string(),
    };
    let (start, end) = (mended.find("/*<*/").unwrap() + 5, mended.find("/*>*/").unwrap());
    mended[start..end].replace("wycl_private_", "")
}

#[test]
fn fxc_gets_other_reads_stores_and_conjunctions() {
    for (given, expected) in [
        ("_ = v[n] + (-v)[n + 1u];", "_ = pick_0(v, u32(n)) + pick_0((-v), u32(n + 1u));"),
        ("_ = vector[n];", "_ = pick_0((*vector), u32(n));"),
        ("let w = &v; _ = w[n];", "let w = &v; _ = pick_0((*w), u32(n));"),
        (
            "let w = &s.items; w[n] = 1u;",
            "let w = &s.items; { let place_0 = &((*w)); var copy_0 = (*place_0); copy_0[n] = 1u; (*place_0) = copy_0; };",
        ),
        ("_ = m[n][n];", "_ = pick_1(pick_0(m, u32(n)), u32(n));"),
        ("_ = p & (q & p) & *&q;", "_ = both_0(both_0(p , (both_0(q , p))) , *&q);"),
        ("q &= p & q;", "q = both_0(q , both_0(p , q));"),
        (
            "s.items[n]++;",
            "{ let place_0 = &(s.items); var copy_0 = (*place_0); copy_0[n]++; (*place_0) = copy_0; };",
        ),
        (
            "pointer.pairs[n][n] += v[n];",
            "{ let place_0 = &(pointer.pairs); var copy_0 = (*place_0); let place_1 = &(copy_0[n]); \
             var copy_1 = array((*place_1)[0], (*place_1)[1]); copy_1[n] += pick_0(v, u32(n)); \
             (*place_1) = vec2<f32>(copy_1[0], copy_1[1]); (*place_0) = copy_0; };",
        ),
    ] {
        assert_eq!(mended(Compiler::Fxc, given), expected);
    }
}

#[test]
fn fxc_gets_the_rest_as_it_is() {
    for given in [
        "_ = v[1] + f32(vec2(n)[n] & n);",
        "all[n].items[n] = 1u;",
        "common_tally.items[n] = 1u;",
        "own.items[n] = next();",
        "for (; q; s.items[n]++) {}",
        "var flags: array<bool, 2>; flags[atomicAdd(&count, 1u)] &= p;",
        "s.items[n] = undeclared;",
    ] {
        assert_eq!(mended(Compiler::Fxc, given), given);
    }
}

#[test]
fn llvmpipe_gets_selections_for_indices_into_large_arrays() {
    for (given, expected) in [
        (
            "_ = same(table).words[table.words[n]];",
            "_ = pick_0(same(table).words, u32(pick_0(table.words, u32(n))));",
        ),
        (
            "let w = &table.words; w[n] += w[n + 1u];",
            "let w = &table.words; { let place_0 = &((*w)); let index_0 = u32(n); \
             var item_0 = pick_0(*place_0, index_0); item_0 += pick_0((*w), u32(n + 1u)); \
             *place_0 = put_1(*place_0, index_0, item_0); };",
        ),
        (
            "table.rows[n][n].total++;",
            "{ let place_0 = &(table.rows); let index_0 = u32(n); var item_0 = pick_4(*place_0, index_0); \
             item_0[n].total++; *place_0 = put_5(*place_0, index_0, item_0); };",
        ),
    ] {
        assert_eq!(mended(Compiler::Llvmpipe, given), expected);
    }
}

#[test]
fn llvmpipe_gets_other_indices_as_they_are() {
    for given in [
        "s.items[n] = table.words[3];",
        "var scratch: array<u32, 500>; scratch[n] = scratch[n + 1u];",
        "common_table.words[n]++;",
        "table.words[n] = next();",
        "_ = table.words[next()];",
        "let word = &table.words[n]; _ = *word;",
    ] {
        assert_eq!(mended(Compiler::Llvmpipe, given), given);
    }
}

#[test]
fn fxc_gets_pointers_to_matrices_for_those_to_columns() {
    let given = "{ let c = &m[n]; _ = *c * c.x; *c = v.xy; } { let c = 1; _ = c; }";
    let found = mended(Compiler::Fxc, given);
    assert!(found.starts_with("{ let c = &m; let column_"), "{found}");
    assert_eq!(found.matches("pick_0((*c), u32(column_").count(), 2, "{found}");
    assert!(
        found.contains("copy_0[column_") && found.ends_with("{ let c = 1; _ = c; }"),
        "{found}"
    );
    for given in ["let c = &m[n]; let d = c; _ = *d;", "_ = *&m[n];", "let c = (&m[n]); _ = *c;"] {
        assert!(mended(Compiler::Fxc, given).contains("write `m[i]`"), "{given}");
    }
}
