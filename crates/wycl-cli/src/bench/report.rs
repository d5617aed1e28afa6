//! The timings as a table or as JSON.

use std::io::{Write, stdout};

use anyhow::Result;
use serde_json::{Value, json};
use tabwriter::TabWriter;
use wycl::Device;

use super::Timing;
use super::verbs::Verb;

pub(super) struct Report<'a> {
    pub(super) device: &'a Device,
    /// The tuning that programs get on it.
    pub(super) own: &'a str,
    pub(super) len: u64,
    /// The copy comes first.
    pub(super) verbs: &'a [&'a Verb],
    /// Each tuning, with a timing for each verb.
    pub(super) columns: Vec<(&'a str, Vec<Result<Timing>>)>,
}

impl Report<'_> {
    /// All columns go by the fastest copy, so that they can be compared.
    fn share_of_copy(&self, timing: &Timing) -> f64 {
        let copies = self.columns.iter().flat_map(|(_, timings)| &timings[0]);
        timing.bytes_a_second() / copies.map(Timing::bytes_a_second).fold(f64::NAN, f64::max)
    }

    /// Each verb's name, tuning and timing.
    fn rows(&self) -> impl Iterator<Item = (&str, &str, &Result<Timing>)> {
        self.verbs.iter().enumerate().flat_map(|(n, verb)| {
            self.columns.iter().map(move |(tuning, timings)| (verb.name, *tuning, &timings[n]))
        })
    }

    pub(super) fn write_table(&self) -> Result<()> {
        let (Self { device, own, len, .. }, mut table) = (self, TabWriter::new(stdout()));
        writeln!(table, "{device}, {:?}, driver {}", device.kind(), device.driver())?;
        writeln!(table, "wycl {}, {len} elements, own tuning {own}\n", env!("CARGO_PKG_VERSION"))?;
        writeln!(table, "verb\ttuning\tshare of copy\tGB/s\tms a call\tms the first call")?;
        for (verb, tuning, timing) in self.rows() {
            match timing {
                Ok(timing) => writeln!(
                    table,
                    "{verb}\t{tuning}\t{:.3}\t{:.2}\t{:.3}\t{:.0}",
                    self.share_of_copy(timing),
                    timing.bytes_a_second() / 1e9,
                    timing.call.as_secs_f64() * 1e3,
                    timing.first_call.as_secs_f64() * 1e3,
                ),
                Err(error) => writeln!(
                    table,
                    "{verb}\t{tuning}\t-\t-\t-\t{}",
                    error.to_string().replace('\n', "")
                ),
            }?;
        }
        Ok(table.flush()?)
    }

    pub(super) fn write_json(&self) -> Result<()> {
        let row = |(verb, tuning, timing): (&str, &str, &Result<Timing>)| match timing {
            Ok(timing) => json!({
                "verb": verb,
                "tuning": tuning,
                "share_of_copy": self.share_of_copy(timing),
                "bytes": timing.bytes,
                "seconds": timing.call.as_secs_f64(),
                "first_call_seconds": timing.first_call.as_secs_f64(),
            }),
            Err(error) => json!({ "verb": verb, "tuning": tuning, "error": error.to_string() }),
        };
        let report = json!({
            "wycl": env!("CARGO_PKG_VERSION"),
            "adapter": self.device.name(),
            "backend": self.device.backend(),
            "kind": format!("{:?}", self.device.kind()),
            "driver": self.device.driver(),
            "own_tuning": self.own,
            "elements": self.len,
            "results": Value::from_iter(self.rows().map(row)),
        });
        Ok(writeln!(stdout(), "{report:#}")?)
    }
}
