//! A small extension in PyO3. With the feature `fault`, a `Note` hides its subject from the collector.

use pyo3::prelude::*;
use pyo3::{PyTraverseError, PyVisit};

#[pyclass(module = "notes")]
struct Note {
    #[pyo3(get)]
    subject: Py<PyAny>,
}

#[pymethods]
impl Note {
    #[new]
    fn new(subject: Py<PyAny>) -> Self {
        Note { subject }
    }

    fn __traverse__(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        if cfg!(feature = "fault") {
            return Ok(());
        }
        visit.call(&self.subject)
    }
}

#[pymodule]
mod notes {
    #[pymodule_export]
    use super::Note;
}
