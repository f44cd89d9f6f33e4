use std::hint::black_box;
use std::sync::Mutex;

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyFloat, PyList};

const FAULT: bool = cfg!(feature = "fault");

fn finish(memory: *mut [u8], result: PyResult<()>) -> PyResult<()> {
    // Else the optimiser leaves the allocation out.
    black_box(memory);
    if result.is_ok() || !FAULT {
        drop(unsafe { Box::from_raw(memory) });
    }
    result
}

#[pyfunction]
fn both(py: Python<'_>) -> PyResult<()> {
    let first = Box::into_raw(vec![1u8; 100].into_boxed_slice()); // made: both
    finish(first, PyBytes::new_with(py, 200, |_| Ok(())).map(drop))
}

#[pyfunction]
fn call_back(callback: &Bound<'_, PyAny>) -> PyResult<()> {
    let memory = Box::into_raw(vec![1u8; 100].into_boxed_slice()); // made: call_back
    finish(memory, callback.call0().map(drop))
}

#[pyfunction]
fn need_float(given: &Bound<'_, PyAny>) -> PyResult<()> {
    let owned = given.clone(); // taken: need_float
    if given.is_instance_of::<PyFloat>() {
        return Ok(());
    }
    if FAULT {
        std::mem::forget(owned);
    }
    Err(PyTypeError::new_err("no float"))
}

#[pyfunction]
fn first_is_text(list: &Bound<'_, PyList>) -> PyResult<bool> {
    let owned = list.get_item(0)?;
    let item = owned.as_ptr();
    let _kept = (!FAULT).then_some(owned);
    if unsafe { pyo3::ffi::PyObject_IsTrue(item) } < 0 {
        return Err(PyErr::fetch(list.py()));
    }
    Ok(unsafe { pyo3::ffi::PyUnicode_Check(item) } != 0) // read: first_is_text
}

#[pyfunction]
fn remember() {
    static HISTORY: Mutex<Vec<Vec<u8>>> = Mutex::new(Vec::new());
    let mut history = HISTORY.lock().unwrap();
    if !FAULT {
        history.clear();
    }
    history.push(vec![1; 2000]); // made: remember
}

#[pyclass(module = "bound")]
struct Part {
    size: usize,
    _owner: Option<Py<Whole>>,
}

#[pymethods]
impl Part {
    fn __repr__(&self) -> String {
        black_box(unsafe { *(self.size as *const i64) }).to_string()
    }
}

#[pyclass(module = "bound")]
struct Whole {
    size: Box<i64>,
}

#[pymethods]
impl Whole {
    #[new]
    fn new() -> Self {
        Whole { size: Box::new(7) }
    }

    fn part(whole: PyRef<'_, Self>) -> Part {
        let size = &*whole.size as *const i64 as usize;
        Part { size, _owner: (!FAULT).then(|| whole.into()) }
    }
}

#[pymodule]
mod bound {
    #[pymodule_export]
    use super::{both, call_back, first_is_text, need_float, remember, Part, Whole};
}
