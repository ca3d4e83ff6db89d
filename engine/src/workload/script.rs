//! The application that runs on block shapes: the transactions of a profile, as commands.

use fastrand::Rng;

use super::{Application, Terminal};
use crate::config::{Mix, WorkloadConfig};
use crate::data::shapes::{Script, Shape, Shapes, Verb};
use crate::data::{Cursor, FileNo};
use crate::error::{Error, Result};
use crate::protocol::commands::Commands;
use crate::response::Reply;

impl Shape {
    /// A key from the first `reach` of the file, with lower ones the more likely by its skew.
    fn pick(&self, reach: f64, rng: &mut Rng) -> u64 {
        let place = if self.skew == 1.0 { rng.f64() } else { rng.f64().powf(self.skew) };
        ((place * reach * self.records as f64) as u64 + 1).min(self.records)
    }
}

impl Shapes {
    /// Refuses a workload for which the profile has no transaction.
    pub fn check_runs(&self, mix: Mix) -> Result<()> {
        if self.total_share(mix) > 0.0 {
            return Ok(());
        }
        let key = mix.shares_of();
        Err(Error::Input(format!(
            "workload={mix} cannot run: no transaction of the database profile has a share of {key}"
        )))
    }

    fn total_share(&self, mix: Mix) -> f64 {
        self.scripts.iter().map(|script| script.shares[mix as usize]).sum()
    }

    fn draw(&self, mix: Mix, rng: &mut Rng) -> (usize, &Script) {
        let mut lot = rng.f64() * self.total_share(mix);
        let mut wanted =
            self.scripts.iter().enumerate().filter(|(_, script)| script.shares[mix as usize] > 0.0);
        let drawn = wanted.clone().find(|(_, script)| {
            lot -= script.shares[mix as usize];
            lot < 0.0
        });
        drawn.or_else(|| wanted.next()).expect("the workload was checked against the profile")
    }
}

impl Application for Shapes {
    fn transactions(&self) -> impl Iterator<Item = &str> {
        self.scripts.iter().map(|script| script.name.as_str())
    }

    fn most_contended_file(&self, mix: Mix) -> Option<FileNo> {
        let scripts = self.scripts.iter().filter(|script| script.shares[mix as usize] > 0.0);
        let steps = scripts.flat_map(|script| &script.steps);
        let updates = steps.filter(|step| step.verb == Verb::Update && mix != Mix::ReadOnly);
        updates.map(|step| step.file).min_by_key(|&file| self.shape(file).records)
    }

    async fn transact(
        &self,
        terminal: &mut Terminal,
        session: &mut impl Commands,
        workload: &WorkloadConfig,
    ) -> Reply<()> {
        // A hot transaction uses one record of the smallest file, and the same fraction of each
        // other file.
        let fewest = || self.shapes.iter().map(|shape| shape.records).min().unwrap_or(1);
        let reach = if terminal.goes_hot(workload) { 1.0 / fewest() as f64 } else { 1.0 };
        let (rng, updates) = (&mut terminal.rng, workload.mix != Mix::ReadOnly);
        let (number, script) = self.draw(workload.mix, rng);
        session.begin_transaction(number);
        for step in &script.steps {
            for _ in 0..rng.u16(step.places[0]..=step.places[1]) {
                let (file, key) = (step.file, self.shape(step.file).pick(reach, rng));
                let mut cursor = Cursor::range(file, 0, key.cast_signed().into(), None);
                for _ in 0..rng.u16(step.records[0]..=step.records[1]) {
                    // The rarer commands are boxed, so that a user takes little memory.
                    match step.verb {
                        Verb::Values => drop(Box::pin(session.next_value(&mut cursor)).await?),
                        Verb::Insert if updates => {
                            Box::pin(session.insert(file, &self.values(key))).await?;
                        }
                        Verb::Insert => {}
                        Verb::Read | Verb::Update => {
                            let hold = updates && step.verb == Verb::Update;
                            if let (Some(isn), true) =
                                (session.next(&mut cursor, hold).await?, hold)
                            {
                                Box::pin(session.update(file, isn, &[])).await?;
                            }
                        }
                    }
                }
            }
        }
        if updates { session.commit().await } else { Ok(()) }
    }
}
