"""Crashes in the way that its argument names. A comment that ends a line gives that line's label."""
import ctypes
import os
import sys
import threading
import time

libc = ctypes.CDLL(None)


def read_setting():
    return libc.getenv(None)  # read_setting


def read_count():
    return libc.atoi(None)


def größe_в_корзине():
    os.abort()  # wide


def give_up():
    ctypes.pythonapi.Py_FatalError(b"stock is negative")


def without_thread_state():
    libc.PyThreadState_Get()


def in_extension():
    ctypes.PyDLL(sys.argv[2]).parse_header(None)


def through_callback():
    ctypes.PyDLL(sys.argv[2]).for_each(ctypes.CFUNCTYPE(None)(read_setting))


class Matrix:
    def __imatmul__(self, other):
        read_setting()


def by_rare_operator():
    matrix = Matrix()
    matrix @= 1


def descend(depth=600):
    return descend(depth - 1) if depth else read_setting()


def descend_through_c(depth=300):
    return list(map(descend_through_c, [depth - 1])) if depth else read_setting()


def stay():
    print("running", flush=True)
    sys.stdin.read()  # stay


class Cart:
    def __init__(self):
        sum(self.items())  # __init__

    def items(self):
        yield from map(lambda name: globals()[name](), sys.argv[1:2])  # items


def wait(started):
    started.release(), time.sleep(100)  # wait


sys.setrecursionlimit(5000)
started = threading.Semaphore(0)
threading.Thread(target=wait, args=(started,), daemon=True).start()
started.acquire()
time.sleep(.1)
Cart()  # top
