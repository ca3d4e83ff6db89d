//! A program's user, with Python's values turned into the engine's and back.

use std::cell::RefCell;
use std::pin::pin;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use futures_lite::future::block_on;
use parking_lot::ReentrantMutex;
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use super::{TooLongError, detached};
use crate::api::database::Database;
use crate::data::{
    Cursor, Data, Field, FieldNo, File, FileNo, Index, Isn, Key, Kind, Record, Value,
};
use crate::error::{Error, Result};
use crate::protocol::remote::{Answer, Remote, Request};
use crate::response::Response;

/// How long a call waits before it lets Python handle signals.
const SIGNAL_GAP: Duration = Duration::from_millis(100);

type Object<'py> = Bound<'py, PyAny>;

#[pyclass(frozen, name = "User", module = "nucmon._engine")]
pub struct PyUser {
    database: Arc<Database>,
    #[pyo3(get)]
    number: u32,
    /// None once it is closed. A signal handler may call in while its thread waits for a reply.
    remote: ReentrantMutex<RefCell<Option<Remote>>>,
}

impl PyUser {
    pub fn new(database: Arc<Database>, remote: Remote) -> Self {
        Self { database, number: remote.number, remote: RefCell::new(Some(remote)).into() }
    }

    fn call(&self, py: Python, file: Option<&File>, request: Request) -> PyResult<Answer> {
        let mut interrupt = None;
        let answer = detached(py, || {
            let (remote, busy) = (self.remote.lock(), "the user is in the middle of a command");
            let mut remote = remote.try_borrow_mut().map_err(|_| Error::Input(busy.into()))?;
            let remote =
                remote.as_mut().ok_or_else(|| Error::Input("the user is closed".into()))?;
            Ok(self.wait(remote.call(request), &mut interrupt))
        });
        interrupt.map_or(answer, Err)?.map_err(|response| match (response, file) {
            (Response::RecordTooLong, Some(file)) => {
                let text = format!(
                    "the record is too large for file {:?}: a DATA block of DEVICE={} takes {} \
                     bytes, at 8 for each field plus the length of each str and bytes",
                    file.definition.name,
                    self.database.label.device,
                    self.database.cluster().data.record_limit_bytes(),
                );
                too_long(response, text)
            }
            _ => self.database.explain(response).into(),
        })
    }

    /// Waits for a reply. If a signal handler raises meanwhile, as Ctrl-C does, the session is
    /// stopped, so that a command that waits for a record is answered at once.
    fn wait<T>(&self, reply: impl Future<Output = T>, interrupt: &mut Option<PyErr>) -> T {
        let (mut reply, (parker, unparker)) = (pin!(reply), parking::pair());
        let waker = Waker::from(unparker);
        loop {
            if let Poll::Ready(reply) = reply.as_mut().poll(&mut Context::from_waker(&waker)) {
                return reply;
            }
            if parker.park_timeout(SIGNAL_GAP) {
                continue;
            }
            if interrupt.is_none() {
                *interrupt = Python::try_attach(|py| py.check_signals().err()).flatten();
                interrupt.as_ref().inspect(|_| drop(self.database.stop_user(self.number)));
            }
        }
    }

    fn file(&self, file: FileNo) -> Result<&File> {
        Ok(self.database.cluster().catalog.file(file)?)
    }

    fn cursor(
        &self,
        file: &File,
        field: FieldNo,
        start: Option<Object>,
        end: Option<Object>,
    ) -> Result<Cursor> {
        let definition = self::field(file, field)?;
        if definition.index == Index::None {
            return Err(refusal(file, definition, "is not a descriptor"));
        }
        let key = |object: Option<Object>| {
            object.map(|it| Ok(Key::from(value(file, definition, &it)?))).transpose()
        };
        let (start, end): (Result<_>, Result<_>) = (key(start), key(end));
        Ok(Cursor::range(file.number, field, start?.unwrap_or_default(), end?))
    }
}

#[pymethods]
impl PyUser {
    fn read<'py>(
        &self,
        py: Python<'py>,
        file: FileNo,
        isn: Isn,
        hold: bool,
    ) -> PyResult<Vec<Object<'py>>> {
        let answer = self.call(py, None, Request::Read { file, isn, hold })?;
        objects(py, self.file(file)?, &answer.record)
    }

    #[allow(clippy::too_many_arguments)]
    fn browse<'py>(
        &self,
        py: Python<'py>,
        file: FileNo,
        field: FieldNo,
        start: Option<Object<'py>>,
        after_isn: Isn,
        end: Option<Object<'py>>,
        hold: bool,
        most: usize,
    ) -> PyResult<Vec<(Isn, Vec<Object<'py>>)>> {
        let file = self.file(file)?;
        let mut cursor = self.cursor(file, field, start, end)?;
        cursor.at.isn = after_isn;
        let records = if hold {
            let answer = self.call(py, None, Request::Next { cursor, hold })?;
            answer.isns.into_iter().zip([answer.record]).collect()
        } else {
            self.call(py, None, Request::MultiFetch { cursor, most })?.records
        };
        records.iter().map(|(isn, record)| Ok((*isn, objects(py, file, record)?))).collect()
    }

    fn values<'py>(
        &self,
        py: Python<'py>,
        file: FileNo,
        field: FieldNo,
        start: Option<Object<'py>>,
        skip_start: bool,
        end: Option<Object<'py>>,
    ) -> PyResult<Option<(Object<'py>, u64)>> {
        let file = self.file(file)?;
        let skip = skip_start && start.is_some();
        let mut cursor = self.cursor(file, field, start, end)?;
        cursor.at.isn = if skip { Isn::MAX } else { 0 };
        let (answer, kind) = (self.call(py, None, Request::NextValue(cursor))?, file.kind(field));
        answer.value.map(|(key, count)| Ok((object(py, kind, key.value(kind))?, count))).transpose()
    }

    fn find(&self, py: Python, file: FileNo, field: FieldNo, value: Object) -> PyResult<Vec<Isn>> {
        let key = self.cursor(self.file(file)?, field, Some(value), None)?.at.key;
        Ok(self.call(py, None, Request::Find { file, field, key })?.isns)
    }

    fn insert(&self, py: Python, file: FileNo, values: Vec<Object>) -> PyResult<Isn> {
        let definition = self.file(file)?;
        if values.len() != definition.definition.fields.len() {
            return Err(Error::Input("a new record needs a value for every field".into()).into());
        }
        let record = record(definition, (0..).zip(&values))?;
        Ok(self.call(py, Some(definition), Request::Insert { file, record })?.isns[0])
    }

    fn update(
        &self,
        py: Python,
        file: FileNo,
        isn: Isn,
        values: Vec<(FieldNo, Object)>,
        hold: bool,
    ) -> PyResult<()> {
        let (definition, fields) =
            (self.file(file)?, values.iter().map(|(field, _)| *field).collect());
        let values = record(definition, values.iter().map(|(field, value)| (*field, value)))?;
        self.call(py, Some(definition), Request::Update { file, isn, fields, values, hold })
            .map(drop)
    }

    fn delete(&self, py: Python, file: FileNo, isn: Isn) -> PyResult<()> {
        self.call(py, None, Request::Delete { file, isn }).map(drop)
    }

    fn release(&self, py: Python, file: FileNo, isn: Isn) -> PyResult<()> {
        self.call(py, None, Request::Release { file, isn }).map(drop)
    }

    fn commit(&self, py: Python) -> PyResult<()> {
        self.call(py, None, Request::Commit).map(drop)
    }

    fn backout(&self, py: Python) -> PyResult<()> {
        self.call(py, None, Request::Backout).map(drop)
    }

    /// Backs out and closes the session. It cannot fail: if the engine has ended, so has the
    /// session. A command that is still waiting for a record gets response 9.
    fn close(&self, py: Python) {
        py.detach(|| {
            if self.remote.is_locked() {
                self.database.stop_user(self.number).ok();
            }
            let remote = self.remote.lock().try_borrow_mut().ok().and_then(|mut it| it.take());
            remote.map(|mut remote| block_on(remote.call(Request::Close)))
        });
    }
}

fn field(file: &File, field: FieldNo) -> Result<&Field> {
    let missing = || Error::Input(format!("file {:?} has no field {field}", file.definition.name));
    file.definition.fields.get(usize::from(field)).ok_or_else(missing)
}

fn refusal(file: &File, field: &Field, predicate: &str) -> Error {
    Error::Input(format!("field {:?} of file {:?} {predicate}", field.name, file.definition.name))
}

fn too_long(response: Response, text: String) -> PyErr {
    let (code, subcode) = response.codes();
    TooLongError::new_err((code, subcode, text))
}

fn value<'a>(file: &File, field: &Field, object: &'a Object) -> Result<Value<'a>> {
    let (value, wanted) = match field.kind {
        Kind::Int => (object.extract().map(Value::Int).ok(), "an int of at most 64 bits"),
        Kind::Float => (object.extract().map(Value::Float).ok(), "a float"),
        Kind::Str => (
            object.extract::<&str>().map(|it| Value::Bytes(it.as_bytes())).ok(),
            "a str of valid Unicode",
        ),
        Kind::Bytes => (object.extract::<&[u8]>().map(Value::Bytes).ok(), "bytes"),
    };
    value.ok_or_else(|| refusal(file, field, &format!("takes {wanted}")))
}

fn record<'a, 'py: 'a>(
    file: &File,
    objects: impl Iterator<Item = (FieldNo, &'a Object<'py>)>,
) -> PyResult<Record> {
    let stored = |(number, object)| {
        let field = field(file, number)?;
        match value(file, field, object)? {
            Value::Bytes(text)
                if field.index != Index::None && text.len() > Key::MAX_TEXT_BYTES =>
            {
                let (most, length) = (Key::MAX_TEXT_BYTES, text.len());
                let predicate = format!("is a descriptor, so it takes {most} bytes, not {length}");
                Err(too_long(Response::ValueTooLong, refusal(file, field, &predicate).to_string()))
            }
            value => Ok(value),
        }
    };
    Ok(Record::new(&objects.map(stored).collect::<PyResult<Vec<_>>>()?))
}

fn object<'py>(py: Python<'py>, kind: Kind, value: Value) -> PyResult<Object<'py>> {
    match value {
        Value::Int(int) => int.into_bound_py_any(py),
        Value::Float(float) => float.into_bound_py_any(py),
        Value::Bytes(text) if kind == Kind::Str => {
            String::from_utf8_lossy(text).into_bound_py_any(py)
        }
        Value::Bytes(bytes) => Ok(PyBytes::new(py, bytes).into_any()),
    }
}

fn objects<'py>(py: Python<'py>, file: &File, record: &Record) -> PyResult<Vec<Object<'py>>> {
    let fields = (0..).zip(&file.definition.fields);
    fields.map(|(number, field)| object(py, field.kind, record.value(number, field.kind))).collect()
}
