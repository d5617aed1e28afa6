//! One chain: its steps are drawn, and each is made on both the model and the device.

use fastrand::Rng;
use wycl::{Error, Queue};

use super::Coverage;
use super::check::Awaited;
use super::dice::Dice;
use super::draw::{Contents, Draw, Live, Use};
use super::ending::{Ended, Ending, Target};
use super::kind::Kind;
use super::memory::Memory;
use super::model::Call;
use super::operand::{Area, Length, Stored};
use super::plans::{Prepared, Recording};
use super::theme::{Form, Theme};
use super::verbs::{Output, Verb};
use crate::harness::Checked;

const STEPS: usize = 30;

pub(super) struct Chain<'a> {
    pub(super) theme: &'a Theme,
    pub(super) draw: Draw,
    pub(super) memory: Memory,
    pub(super) plans: Vec<Prepared>,
    pub(super) recordings: Vec<Recording>,
    pub(super) awaited: Vec<Awaited>,
    pub(super) log: Vec<String>,
    pub(super) coverage: Coverage,
}

impl<'a> Chain<'a> {
    pub(super) fn new(seed: u64, theme: &'a Theme, queue: &Queue) -> Self {
        let (held, selections, plans, recordings, awaited, log, coverage) = Default::default();
        let memory = Memory { queue: queue.clone(), held, selections, constant: 0 };
        Self {
            theme,
            draw: Draw::new(seed, theme),
            memory,
            plans,
            recordings,
            awaited,
            log,
            coverage,
        }
    }

    /// Work piles up between checks, unless it `checks_each_step`. The steps are the same either way.
    pub(super) async fn run(&mut self, checks_each_step: bool) -> Checked {
        for _ in 0..STEPS {
            match self.draw.rng.u32(..20) {
                0 => self.drop_buffer().await?,
                1..8 if !self.plans.is_empty() => self.use_plans()?,
                8 => self.batch()?,
                _ => self.any_call()?,
            }
            if self.draw.one_in(15) || checks_each_step {
                self.check_all().await?;
            }
        }
        self.check_all().await
    }

    pub(super) fn note(&mut self, step: String) {
        self.coverage.steps += 1;
        self.log.push(step);
    }

    fn any_call(&mut self) -> Checked {
        let forms = if self.draw.one_in(4) { &self.theme.moves } else { &self.theme.forms };
        let form = self.draw.rng.pick(forms);
        self.call(form)
    }

    fn batch(&mut self) -> Checked {
        self.log.push("batch {".into());
        self.memory.queue.clone().batch(|| Ok((0..3).try_for_each(|_| self.any_call())))??;
        self.log.push("}".into());
        Ok(())
    }

    /// Its memory may go to a later output, with its data and without its errors.
    async fn drop_buffer(&mut self) -> Checked {
        let Some(live) = self.draw.late(self.draw.live.clone()) else { return Ok(()) };
        self.check_buffer(live).await?;
        self.note(format!("drop b{}", live.buffer));
        let is_elsewhere = |area: &Area| area.buffer != live.buffer;
        self.draw.live.retain(|other| other.buffer != live.buffer);
        self.draw.known.retain(|Stored { area, length }| {
            is_elsewhere(area) && length.iter().all(|length| is_elsewhere(&length.count))
        });
        self.memory.held[live.buffer] = None;
        Ok(())
    }

    fn upload_new_buffers(&mut self) -> Checked {
        let uploaded = self.memory.held.len();
        for &Live { buffer, kind, .. } in
            self.draw.live.iter().filter(|live| live.buffer >= uploaded)
        {
            let values = || self.draw.model.buffers[buffer].iter().map(|cell| cell.value);
            let (len, first) = (values().len(), values().take(16).collect::<Vec<_>>());
            self.log.push(format!("b{buffer} = {len} of {kind:?}, starting {first:?}"));
            typed!(kind, any T => self.memory.upload::<T>(values())?);
        }
        Ok(())
    }

    /// The caller's places for a verb's outputs.
    fn places(&mut self, verb: &dyn Verb) -> Vec<Area> {
        let (draw, mut places) = (&mut self.draw, Vec::new());
        // A selection may be given more room than it can need, or less.
        let eighths = if verb.finds_length() {
            draw.rng.pick(&[8, 8, 8, 8, 10, verb.least_room()])
        } else {
            8
        };
        for output in verb.outputs() {
            let place = match output {
                Output::At(area) => area,
                Output::Count => draw.place(Kind::U32, &[1], Use::Buffer, &places),
                Output::Array(kind, mut shape) => {
                    shape[0] = (shape[0] * eighths).div_ceil(8);
                    draw.place(kind, &shape, Use::Place, &places)
                }
            };
            places.push(place);
        }
        places
    }

    pub(super) fn call(&mut self, form: Form) -> Checked {
        (self.draw.style, self.draw.operands, self.draw.constant) =
            (Rng::with_seed(form.style), vec![], None);
        let verb = (form.draw)(&mut self.draw);
        let ending = self.draw.rng.pick(verb.endings());
        let is_new = matches!(ending, Ending::ToHost | Ending::ToDevice);
        let mut places = if is_new { Vec::new() } else { self.places(&*verb) };
        self.upload_new_buffers()?;

        let mut model = self.draw.model.clone();
        for (kind, shape) in verb.outputs().iter().filter(|_| is_new).map(Output::array) {
            places.push(Area::dense(model.add(vec![0; shape.iter().product()]), kind, &shape));
        }
        let call = Call { verb, places, constant: self.draw.constant };
        let Some((results, faults)) = model.apply(&call) else { return Ok(()) };
        let constant = call.constant.map_or(String::new(), |c| format!(" with c = {c}"));
        let shown = if ending == Ending::ToHost { &[] } else { &call.places[..] };
        self.note(format!("{:?}{constant} {ending:?} {shown:?}", call.verb));

        for place in call.places.iter().filter(|_| is_new) {
            self.memory.soil(place.len() * place.kind.size())?;
        }
        self.memory.constant = call.constant.unwrap_or(0);
        let ended = match call.verb.launch(&Target {
            memory: &self.memory,
            ending,
            places: &call.places,
        }) {
            Err(error) if self.may_refuse(&call, &error) => {
                self.coverage.refused += 1;
                self.log.push(format!("  was refused: {error}"));
                return Ok(());
            }
            ended => ended?,
        };
        self.coverage.count(&call, faults);
        match ended {
            Ended::Host(arrival) => self.expect(arrival, results, faults),
            Ended::Prepared(plan) => {
                self.log.push(format!("  which is p{}", self.plans.len()));
                self.remember(&call);
                self.plans.push(Prepared { plan, calls: vec![call] });
            }
            Ended::Written(event) => {
                self.draw.model = model;
                self.expect_event(event, faults);
                self.remember(&call);
            }
            Ended::Device(held) => {
                self.draw.model = model;
                self.memory.held.extend(held.into_iter().map(Some));
                let live = |place: &Area| Live {
                    buffer: place.buffer,
                    kind: place.kind,
                    contents: Contents::Data,
                };
                self.draw.live.extend(call.places.iter().map(live));
                let made = self.remember(&call);
                self.memory.selections.extend(made);
            }
        }
        Ok(())
    }

    /// Whether the manual lets a call end in `error`, and change nothing.
    fn may_refuse(&self, call: &Call, error: &Error) -> bool {
        let shares_buffer = |place: &Area| {
            let mut operands = self.draw.operands.iter().chain(&call.places);
            operands.any(|other| other.buffer == place.buffer && other != place)
        };
        match error {
            Error::OverlappingInput | Error::OverlappingOutput { .. } => {
                call.places.iter().any(shares_buffer)
            }
            Error::InvalidArgument { name: "a selection", .. } => {
                self.memory.selections.iter().any(|made| self.draw.operands.contains(&made.area))
            }
            _ => matches!(error, Error::LimitExceeded { .. }),
        }
    }

    /// Offers a call's outputs to later calls.
    fn remember(&mut self, call: &Call) -> Vec<Stored> {
        let (mut arrays, mut length) = (call.places.clone(), None);
        if call.verb.finds_length() {
            length = arrays.pop().map(|count| Length { count, axis: 0 });
        }
        let outputs: Vec<_> =
            arrays.into_iter().map(|area| Stored { area, length: length.clone() }).collect();
        self.draw.known.extend(outputs.clone());
        outputs
    }
}
