//! The module `nucmon._engine`. Its interface is documented in `_engine.pyi`.

mod user;

use std::panic::{self, AssertUnwindSafe};
use std::path::PathBuf;
use std::sync::Arc;

use futures_lite::future::block_on;
use pyo3::marker::Ungil;
use pyo3::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;

use crate::cluster::roster::Mode;
use crate::database::Database;
use crate::error::{Error, Result};
use crate::storage::folder::read_label;
use user::User;

pyo3::import_exception!(nucmon.errors, InputError);
pyo3::import_exception!(nucmon.errors, RunError);
pyo3::import_exception!(nucmon.errors, ResponseError);

impl From<Error> for PyErr {
    fn from(error: Error) -> Self {
        match error {
            Error::Input(text) => InputError::new_err(text),
            Error::Failure(text) => RunError::new_err(text),
            Error::Response(response) => {
                let (code, subcode) = response.codes();
                ResponseError::new_err((code, subcode, response.to_string()))
            }
        }
    }
}

/// Runs `work` without the GIL. A panic in it becomes an error like any other.
fn detached<T: Send>(py: Python, work: impl FnOnce() -> Result<T> + Ungil + Send) -> PyResult<T> {
    let caught = py.detach(|| {
        panic::catch_unwind(AssertUnwindSafe(work))
            .unwrap_or_else(|it| Err(Error::from_panic(&*it)))
    });
    Ok(caught?)
}

fn parse<T: DeserializeOwned>(text: &str) -> Result<T> {
    serde_json::from_str(text)
        .map_err(|error| Error::Input(format!("the engine cannot use this: {error}")))
}

fn show(value: impl Serialize) -> Result<String> {
    serde_json::to_string(&value).map_err(|error| Error::Failure(error.to_string()))
}

#[pyclass(frozen, module = "nucmon._engine")]
struct Engine(Arc<Database>);

#[pymethods]
impl Engine {
    #[new]
    #[pyo3(signature = (path, config, *, create, seed))]
    fn new(py: Python, path: PathBuf, config: &str, create: bool, seed: u64) -> PyResult<Self> {
        detached(py, || Ok(Self(Arc::new(Database::open(&path, parse(config)?, create, seed)?))))
    }

    fn configure(&self, py: Python, config: &str) -> PyResult<()> {
        detached(py, || self.0.configure(parse(config)?))
    }

    fn facts(&self) -> PyResult<String> {
        let (label, direct_io) = (self.0.label, self.0.has_direct_io());
        Ok(show(
            json!({"device": label.device, "warehouses": label.warehouses, "direct_io": direct_io}),
        )?)
    }

    fn now(&self) -> f64 {
        self.0.cluster().elapsed_s()
    }

    fn first_sample(&self) -> PyResult<String> {
        Ok(show(self.0.first_sample())?)
    }

    fn sample(&self, py: Python) -> PyResult<String> {
        detached(py, || show(self.0.sample(true)))
    }

    fn peek(&self, py: Python) -> PyResult<String> {
        detached(py, || show(self.0.sample(false)))
    }

    fn events(&self) -> PyResult<String> {
        Ok(show(self.0.events())?)
    }

    fn inspect(&self, py: Python, table: &str, most: usize) -> PyResult<String> {
        detached(py, || show(self.0.inspect(table, most)?))
    }

    fn flush(&self, py: Python) {
        py.detach(|| self.0.flush());
    }

    fn switch_plog(&self, py: Python) -> PyResult<()> {
        detached(py, || self.0.switch_plog())
    }

    fn synchronise(&self, py: Python) -> PyResult<()> {
        detached(py, || self.0.synchronise())
    }

    fn stop_user(&self, py: Python, user: u32) -> PyResult<()> {
        detached(py, || self.0.stop_user(user))
    }

    fn start_nucleus(&self, py: Python, nucleus: usize) -> PyResult<()> {
        detached(py, || self.0.start_nucleus(nucleus))
    }

    #[pyo3(signature = (how, nucleus = None))]
    fn end(&self, py: Python, how: &str, nucleus: Option<usize>) -> PyResult<()> {
        let mode = match how {
            "adaend" => Mode::Ending,
            "halt" => Mode::Halting,
            "cancel" => Mode::Cancelled,
            _ => return Err(Error::Input(format!("{how:?} is no way to end a nucleus")).into()),
        };
        detached(py, || self.0.end(mode, nucleus))
    }

    fn finished(&self) -> PyResult<bool> {
        Ok(self.0.finished()?)
    }

    fn close(&self, py: Python) -> PyResult<()> {
        detached(py, || self.0.close())
    }

    fn define_file(&self, py: Python, definition: &str) -> PyResult<()> {
        detached(py, || block_on(self.0.define_file(parse(definition)?)))
    }

    fn files(&self) -> PyResult<String> {
        Ok(show(self.0.files().map(|file| &file.definition).collect::<Vec<_>>())?)
    }

    fn user(&self, py: Python, kind: &str, exclusive_files: Vec<u8>) -> PyResult<User> {
        detached(py, || {
            let remote = block_on(self.0.user(parse(&show(kind)?)?, exclusive_files))?;
            Ok(User::new(Arc::clone(&self.0), remote))
        })
    }
}

#[pyfunction]
fn describe(py: Python, path: PathBuf) -> PyResult<Option<String>> {
    detached(py, || read_label(&path)?.map(show).transpose())
}

#[pyfunction]
fn verify(py: Python, path: PathBuf) -> PyResult<String> {
    detached(py, || show(crate::database::verify(&path)?))
}

#[pymodule]
fn _engine(module: &Bound<PyModule>) -> PyResult<()> {
    // A panic is reported as an error. Printing it as well would write across the console's screen.
    panic::set_hook(Box::new(|_| {}));
    module.add_class::<Engine>()?;
    module.add_class::<User>()?;
    module.add_function(wrap_pyfunction!(describe, module)?)?;
    module.add_function(wrap_pyfunction!(verify, module)?)
}
