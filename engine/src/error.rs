//! The engine's errors: bad input, a failure of the engine, or a refused command.

use crate::response::Response;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// The caller asked for something impossible. Nothing was changed.
    #[error("{0}")]
    Input(String),
    /// The engine cannot go on: damage, an I/O error, or a fault of its own.
    #[error("{0}")]
    Failure(String),
    /// A nucleus refused a command.
    #[error(transparent)]
    Response(#[from] Response),
}

pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    pub fn from_panic(panic: &(dyn std::any::Any + Send)) -> Self {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        let text = text.or_else(|| panic.downcast_ref::<&str>().copied()).unwrap_or("no message");
        Self::Failure(format!(
            "a fault in the engine: {text}. Committed data is safe; please report this"
        ))
    }
}
