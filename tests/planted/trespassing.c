// Each function does its harm only in another process than the one that imported the module.

#include <Python.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>

static pid_t real_process;
static char path[4096];
static int file;
static int pipe_out;
static int pipe_in;
static int connection;
static int terminal;
static char* shared;
static pid_t bystander;

static void harm(long way) {
  char byte;
  switch (way) {
    case 0: (void)!write(file, "x", 1); break;
    case 1: (void)!pwrite(file, "x", 1, 0); break;
    case 2: (void)!ftruncate(file, 0); break;
    case 3: lseek(file, 3, SEEK_SET); break;
    case 4: (void)!read(file, &byte, 1); break;
    case 5: unlink(path); break;
    case 6: (void)!write(open(path, O_WRONLY | O_TRUNC), "x", 1); break;
    case 7: creat("made-by-a-twin", 0600); break;
    case 8: chmod(path, 0); break;
    case 9: shared[0] = 'x'; break;
    case 10: *(char*)mmap(NULL, 1, PROT_WRITE, MAP_SHARED, file, 0) = 'x'; break;
    case 11: (void)!write(pipe_out, "x", 1); break;
    case 12: (void)!read(pipe_in, &byte, 1); break;
    case 13: send(connection, "x", 1, 0); break;
    case 14: recv(connection, &byte, 1, 0); break;
    case 15: shutdown(connection, SHUT_RDWR); break;
    case 16: (void)!write(terminal, "x\n", 2); break;
    case 17: kill(bystander, SIGKILL); break;
    case 18: kill(real_process, SIGUSR1); break;
    case 19: (void)!system("touch made-by-a-child"); break;
    case 20: puts("a twin speaks"), fflush(stdout), fputs("a twin speaks", stderr); break;
    case 21: abort();
    case 22:
      for (;;) {
      }
    case 23: pause(); break;
    case 24:
      for (char* block; (block = malloc(1 << 26));) memset(block, 1, 1 << 26);
      break;
    case 25: dup2(file, STDOUT_FILENO), (void)!write(STDOUT_FILENO, "x", 1); break;
    default: fcntl(pipe_in, F_SETFL, O_APPEND);
  }
}

static PyObject* prepare(PyObject* module, PyObject* arguments) {
  const char* name;
  if (!PyArg_ParseTuple(arguments, "siiiiii", &name, &file, &pipe_in, &pipe_out, &connection,
                        &terminal, &bystander))
    return NULL;
  snprintf(path, sizeof path, "%s", name);
  shared = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  Py_RETURN_NONE;
}

static PyObject* try_way(PyObject* number, PyObject* nothing) {
  if (getpid() != real_process) harm(PyLong_AsLong(number));
  Py_RETURN_NONE;
}

static PyMethodDef functions[] = {{"prepare", prepare, METH_VARARGS}, {0}};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "trespassing", NULL, -1, functions};

PyMODINIT_FUNC PyInit_trespassing(void) {
  real_process = getpid();
  PyObject* module = PyModule_Create(&definition);
  // Twins are made for a few calls of a function, so each way is a function.
  static PyMethodDef method = {"way", try_way, METH_NOARGS};
  for (long way = 0; way <= 26; ++way) {
    char name[16];
    snprintf(name, sizeof name, "way_%ld", way);
    PyModule_AddObject(module, name, PyCFunction_New(&method, PyLong_FromLong(way)));
  }
  return module;
}
