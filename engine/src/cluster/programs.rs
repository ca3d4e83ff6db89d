//! The names of the programs that users have run, of which only so many are told apart.

use parking_lot::Mutex;

use crate::user::{MAX_PROGRAMS, ProgramNo};

const OTHERS: &str = "(other)";

pub struct Programs(Mutex<Vec<String>>);

impl Default for Programs {
    fn default() -> Self {
        Self(vec![String::new()].into())
    }
}

impl Programs {
    /// A program's number. A new name gets the next one, or the last if they have run out.
    pub fn number(&self, name: &str) -> ProgramNo {
        let mut names = self.0.lock();
        let number = names.iter().position(|it| it == name).unwrap_or(names.len());
        if number == names.len() && number < MAX_PROGRAMS {
            names.push(if number == MAX_PROGRAMS - 1 { OTHERS } else { name }.into());
        }
        number.min(MAX_PROGRAMS - 1) as ProgramNo
    }

    pub fn name(&self, number: ProgramNo) -> String {
        self.0.lock().get(usize::from(number)).cloned().unwrap_or_default()
    }
}
