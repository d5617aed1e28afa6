//! `wycl bench`, which checks each verb against the host before it times it.

use serde_json::Value;

use crate::command::{assert_refused, wycl};
use crate::succeed;

const BRIEFLY: &str = "bench --seconds 0 --log2-len 12";

#[test]
fn every_verb_is_right_and_has_its_share_of_the_copy() {
    let printed = succeed(&mut wycl(&format!("{BRIEFLY} --tuning software --json")));
    let report: Value = serde_json::from_str(&printed).unwrap();
    let device = wycl::Device::by_default().wait().unwrap();
    assert_eq!(
        (&report["adapter"], &report["driver"]),
        (&device.name().into(), &device.driver().into())
    );

    let results = report["results"].as_array().unwrap();
    assert_eq!(
        (results.len(), &results[0]["verb"], &results[0]["bytes"]),
        (19, &"copy".into(), &32768.into())
    );
    let rate = |row: &Value| row["bytes"].as_f64().unwrap() / row["seconds"].as_f64().unwrap();
    for row in results {
        let share = row["share_of_copy"].as_f64().unwrap();
        assert!((share * rate(&results[0]) / rate(row) - 1.0).abs() < 1e-9, "{row}");
    }
}

#[test]
fn the_table_has_a_row_for_each_verb_and_tuning() {
    let table = succeed(&mut wycl(&format!("{BRIEFLY} --only map")));
    let verbs = table.lines().skip(4).filter_map(|row| row.split_whitespace().next());
    assert_eq!(Vec::from_iter(verbs), ["copy", "copy", "map", "map"], "{table}");
    assert!(table.contains("integrated"), "{table}");
}

#[test]
fn wrong_names_and_sizes_are_refused() {
    assert_refused(&mut wycl("bench --only sine"), 1, "no verb has \"sine\"");
    assert_refused(&mut wycl("bench --tuning fast"), 2, "integrated");
    assert_refused(&mut wycl("bench --log2-len 40"), 2, "12..=28");
}
