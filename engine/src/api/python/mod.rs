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

use crate::api::database::Database;
use crate::api::modelled::Modelled;
use crate::cluster::roster::Mode;
use crate::data::shapes::Profile;
use crate::error::{Error, Result};
use crate::machine::host::DiskSpace;
use crate::machine::mainframe::Constants;
use crate::storage::folder::read_label;
use crate::user::Identity;
use user::PyUser;

pyo3::import_exception!(nucmon.errors, InputError);
pyo3::import_exception!(nucmon.errors, RunError);
pyo3::import_exception!(nucmon.errors, ResponseError);
pyo3::import_exception!(nucmon.errors, TooLongError);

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
    parse_keyed(text)
        .map_err(|error| Error::Input(format!("the engine refused its input: {error}")))
}

/// An error starts with the dotted key of what is wrong.
fn parse_keyed<T: DeserializeOwned>(text: &str) -> Result<T> {
    let value: serde_json::Value =
        serde_json::from_str(text).map_err(|it| Error::Input(it.to_string()))?;
    serde_path_to_error::deserialize(value)
        .map_err(|it| Error::Input(format!("{}: {}", it.path(), it.inner())))
}

fn show(value: impl Serialize) -> Result<String> {
    serde_json::to_string(&value).map_err(|error| Error::Failure(error.to_string()))
}

#[pyclass(frozen, name = "Engine", module = "nucmon._engine")]
struct PyEngine(Running);

enum Running {
    Host(Arc<Database>),
    Modelled(Modelled),
}

/// Evaluates one expression on whichever kind of engine is running.
macro_rules! on {
    ($self:ident, |$engine:ident| $work:expr) => {
        match &$self.0 {
            Running::Host($engine) => $work,
            Running::Modelled($engine) => $work,
        }
    };
}

impl PyEngine {
    fn host(&self) -> Result<&Arc<Database>> {
        let Running::Host(database) = &self.0 else {
            return Err(Error::Input("a modelled machine keeps no records".into()));
        };
        Ok(database)
    }

    fn model(&self) -> Result<&Modelled> {
        let Running::Modelled(model) = &self.0 else {
            return Err(Error::Input("only a modelled machine can do that".into()));
        };
        Ok(model)
    }
}

#[pymethods]
impl PyEngine {
    #[new]
    #[pyo3(signature = (path, config, *, create, seed))]
    fn new(py: Python, path: PathBuf, config: &str, create: bool, seed: u64) -> PyResult<Self> {
        let database = detached(py, || Database::open(&path, parse(config)?, create, seed))?;
        Ok(Self(Running::Host(database.into())))
    }

    #[staticmethod]
    #[pyo3(signature = (config, model, *, seed))]
    fn modelled(py: Python, config: &str, model: &str, seed: u64) -> PyResult<Self> {
        let model = detached(py, || Modelled::start(parse(config)?, parse(model)?, seed))?;
        Ok(Self(Running::Modelled(model)))
    }

    fn advance(&self, py: Python, until_s: f64) -> PyResult<()> {
        detached(py, || self.model().map(|model| model.advance(until_s)))
    }

    fn set_up(&self, py: Python, setup: &str) -> PyResult<()> {
        detached(py, || {
            self.model()?.machine().set_up(parse(setup)?);
            Ok(())
        })
    }

    fn fail_coupling_facility(&self, py: Python) -> PyResult<()> {
        detached(py, || self.model()?.fail_coupling_facility())
    }

    fn configure(&self, py: Python, config: &str) -> PyResult<()> {
        detached(py, || on!(self, |it| it.configure(parse(config)?)))
    }

    fn facts(&self) -> PyResult<String> {
        let (label, direct_io) = (self.host()?.label, self.host()?.has_direct_io());
        Ok(show(
            json!({"device": label.device, "warehouses": label.warehouses, "direct_io": direct_io}),
        )?)
    }

    fn now(&self) -> f64 {
        match &self.0 {
            Running::Host(database) => database.cluster().elapsed_s(),
            Running::Modelled(model) => model.now_s(),
        }
    }

    fn first_sample(&self) -> PyResult<String> {
        Ok(show(on!(self, |it| it.first_sample()))?)
    }

    fn sample(&self, py: Python) -> PyResult<String> {
        detached(py, || show(on!(self, |it| it.sample(true))))
    }

    fn peek(&self, py: Python) -> PyResult<String> {
        detached(py, || show(on!(self, |it| it.sample(false))))
    }

    fn events(&self) -> PyResult<String> {
        Ok(show(on!(self, |it| it.events()))?)
    }

    fn inspect(&self, py: Python, table: &str, most: usize) -> PyResult<String> {
        detached(py, || show(on!(self, |it| it.inspect(table, most))?))
    }

    fn flush(&self, py: Python) {
        py.detach(|| on!(self, |it| it.flush()));
    }

    fn switch_plog(&self, py: Python) -> PyResult<()> {
        detached(py, || on!(self, |it| it.switch_plog()))
    }

    fn synchronise(&self, py: Python) -> PyResult<()> {
        detached(py, || on!(self, |it| it.synchronise()))
    }

    fn stop_user(&self, py: Python, user: u32) -> PyResult<()> {
        detached(py, || on!(self, |it| it.stop_user(user)))
    }

    fn hang(&self, py: Python) -> PyResult<String> {
        detached(py, || on!(self, |it| it.hang().map(String::from)))
    }

    fn set_priority(&self, py: Python, job: u32, priority: u8) -> PyResult<()> {
        detached(py, || on!(self, |it| it.set_priority(job, priority)))
    }

    fn hold_job(&self, py: Python, job: u32, held: bool) -> PyResult<()> {
        detached(py, || on!(self, |it| it.hold_job(job, held)))
    }

    fn start_nucleus(&self, py: Python, nucleus: usize) -> PyResult<()> {
        detached(py, || on!(self, |it| it.start_nucleus(nucleus)))
    }

    #[pyo3(signature = (how, nucleus = None))]
    fn end(&self, py: Python, how: &str, nucleus: Option<usize>) -> PyResult<()> {
        let mode = match how {
            "adaend" => Mode::Ending,
            "halt" => Mode::Halting,
            "cancel" => Mode::Cancelled,
            _ => return Err(Error::Input(format!("{how:?} is not adaend, halt or cancel")).into()),
        };
        detached(py, || on!(self, |it| it.end(mode, nucleus)))
    }

    fn finished(&self) -> PyResult<bool> {
        Ok(on!(self, |it| it.finished())?)
    }

    fn close(&self, py: Python) -> PyResult<()> {
        detached(py, || on!(self, |it| it.close()))
    }

    fn define_file(&self, py: Python, definition: &str) -> PyResult<()> {
        detached(py, || block_on(self.host()?.define_file(parse(definition)?)))
    }

    fn files(&self) -> PyResult<String> {
        Ok(show(on!(self, |it| it.files().map(|file| &file.definition).collect::<Vec<_>>()))?)
    }

    #[pyo3(signature = (kind, exclusive_files, name = "", program = ""))]
    fn user(
        &self,
        py: Python,
        kind: &str,
        exclusive_files: Vec<u8>,
        name: &str,
        program: &str,
    ) -> PyResult<PyUser> {
        detached(py, || {
            let (kind, identity) = (parse(&show(kind)?)?, Identity { name, program });
            let remote = block_on(self.host()?.user(kind, exclusive_files, identity))?;
            Ok(PyUser::new(Arc::clone(self.host()?), remote))
        })
    }
}

#[pyfunction]
fn check_profile(kind: &str, profile: &str) -> PyResult<()> {
    Ok(match kind {
        "machine" => parse_keyed::<Constants>(profile).map(drop),
        _ => parse_keyed::<Profile>(profile)?.check(),
    }?)
}

#[pyfunction]
fn describe(py: Python, path: PathBuf) -> PyResult<Option<String>> {
    detached(py, || read_label(&path)?.map(show).transpose())
}

#[pyfunction]
fn disk_space(path: PathBuf) -> Option<(u64, u64)> {
    DiskSpace::at(&path).map(|space| (space.free_bytes, space.floor_bytes))
}

#[pyfunction]
fn lack_of_room(path: PathBuf) -> Option<String> {
    DiskSpace::at(&path)?.allow(0).err().map(|refusal| refusal.to_string())
}

#[pyfunction]
fn verify(py: Python, path: PathBuf) -> PyResult<String> {
    detached(py, || show(crate::api::database::verify(&path)?))
}

#[pymodule]
fn _engine(module: &Bound<PyModule>) -> PyResult<()> {
    // A panic is reported as an error. Printing it as well would write across the console's screen.
    panic::set_hook(Box::new(|_| {}));
    module.add_class::<PyEngine>()?;
    module.add_class::<PyUser>()?;
    module.add_function(wrap_pyfunction!(check_profile, module)?)?;
    module.add_function(wrap_pyfunction!(describe, module)?)?;
    module.add_function(wrap_pyfunction!(disk_space, module)?)?;
    module.add_function(wrap_pyfunction!(lack_of_room, module)?)?;
    module.add_function(wrap_pyfunction!(verify, module)?)
}
