//! A user's kernel.

use wycl::prelude::*;
use wycl::{Handler, Result};

use super::{Output, Verb};
use crate::chains::dice::Dice;
use crate::chains::draw::{Contents, Draw, Use};
use crate::chains::ending::{Ended, Ending, Target};
use crate::chains::kind::{Kind, Value, Whole};
use crate::chains::model::{Elements, Reader};
use crate::chains::operand::Area;

/// Item `i` adds element `i + c - 10` of the table to element `i` of the data. Either may be out of range. Each is an
/// accessor if it has rank 1, and otherwise a view. The table is then read as if it had one more column.
#[derive(Debug)]
pub(super) struct Kernel {
    data: Area,
    table: Area,
    range: usize,
    range_from: Option<Area>,
    /// A reduction variable, for the sum of what the items add.
    total: Option<Area>,
}

impl Verb for Kernel {
    fn draw(draw: &mut Draw) -> Self {
        draw.use_constant();
        let (kind, (rank, usage)) =
            (draw.kind(), draw.styled(&[(1, Use::Buffer), (2, Use::Place)]));
        let data = draw.stored(kind, rank, usage, false).area;
        let (rank, usage) = draw.styled(&[(1, Use::Buffer), (2, Use::Source)]);
        let mut table = draw.stored(Kind::U32, rank, usage, false).area;
        if table.buffer == data.buffer {
            table = draw.in_new_buffer(table, Contents::Data);
        }
        let range = draw.rng.within(1..data.len() + 9);
        let range_from = draw.style.bool().then(|| draw.count(range));
        let total = draw
            .style
            .bool()
            .then(|| draw.place(Kind::U32, &[1], Use::Place, std::slice::from_ref(&data)));
        Self { data, table, range, range_from, total }
    }

    fn outputs(&self) -> Vec<Output> {
        [&self.data].into_iter().chain(&self.total).cloned().map(Output::At).collect()
    }

    fn expect(&self, reader: &mut Reader<'_>) -> Vec<Elements> {
        let (data, table) = (reader.whole(&self.data), reader.whole(&self.table));
        let range =
            self.range_from.as_ref().map_or(self.range, |count| reader.length(count, self.range));
        let columns = self.table.axes.get(1).map_or(Value::MAX - 1, |axis| axis.len as Value);
        let load = |i: Value| {
            let i = Kind::U32.round(i + reader.constant - 10);
            let (row, column) = (i / (columns + 1), i % (columns + 1));
            let at = usize::try_from(row * columns + column).ok().filter(|_| column < columns);
            at.and_then(|at| table.get(at)).copied().unwrap_or(0)
        };
        let added: Vec<_> = (0..range as Value).map(load).collect();
        let sums = data
            .iter()
            .zip(&added)
            .map(|(&old, added)| Some(self.data.kind.of_int(reader.int(old) + added)));
        vec![sums.collect(), vec![Some(Kind::U32.round(added.iter().sum()))]]
    }

    fn launch(&self, target: &Target<'_>) -> Result<Ended> {
        typed!(self.data.kind, T => self.launch_on::<T>(target))
    }
}

impl Kernel {
    fn launch_on<T: Whole>(&self, target: &Target<'_>) -> Result<Ended> {
        let memory = target.memory;
        let (view, table) = (memory.view::<T>(&self.data)?, memory.view::<u32>(&self.table)?);
        let flat_table = (self.table.axes.len() == 1).then(|| table.as_buffer()).transpose()?;
        let accessor = (self.data.axes.len() == 1).then(|| view.as_buffer()).transpose()?;
        let [count, total] = [&self.range_from, &self.total]
            .map(|area| area.as_ref().map(|area| memory.buffer::<u32>(area)).transpose());
        let (count, total) = (count?, total?);

        let at = if accessor.is_some() {
            "id.x"
        } else {
            "id.x / data_shape(1u), id.x % data_shape(1u)"
        };
        let sum = T::KIND.wgsl_of_int(&format!(
            "{} + i32(added)",
            T::KIND.wgsl_to_int(&format!("data_load({at})"))
        ));
        let combine = if total.is_some() { "total_combine(added);" } else { "" };
        let from = if flat_table.is_some() {
            "i"
        } else {
            "i / (table_shape(1u) + 1u), i % (table_shape(1u) + 1u)"
        };
        let body = format!(
            "let i = id.x + c - 10u; let added = table_load({from}); data_store({at}, {sum}); {combine}"
        );
        let group = |h: &mut Handler| {
            match &accessor {
                Some(buffer) => h.read_write("data", buffer),
                None => h.read_write_view("data", &view),
            }
            match &flat_table {
                Some(buffer) => h.read("table", buffer),
                None => h.read_view("table", &table),
            }
            h.constant("c", memory.constant);
            total.iter().for_each(|total| h.reduction::<u32, _>("total", total, WrappingSum));
            count.iter().fold(h.parallel_for([self.range as u64], &body), |launch, count| {
                launch.range_from(count)
            })
        };
        match target.ending {
            Ending::Prepare => memory.queue.prepare(group).map(Ended::Prepared),
            _ => memory.queue.submit(group).map(Ended::Written),
        }
    }
}
