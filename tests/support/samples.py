"""Libraries and apps that many tests of the audit start from."""

import shutil

from support import toolchain
from support.tool import FIXTURES, write
from support.toolchain import KEEP_FRAMES, NO_TABLES, OMIT_FRAMES, library, make_apk, stripped

CODEC = FIXTURES / "demo" / "codec.c"


def good(compiler="arm64", *flags, **options):
    """Frame records everywhere, unwind tables and debug info."""
    return library(compiler, *KEEP_FRAMES, "-g", *flags, **options)


def frameless(compiler="arm64", *flags, **options):
    return library(compiler, *OMIT_FRAMES, "-g", *flags, **options)


def hopeless(compiler="arm64", *flags, **options):
    """Neither frame records nor unwind tables, once it is stripped."""
    return frameless(compiler, *NO_TABLES, *flags, **options)


def combined(compiler, *parts, name="libgame.so", ldflags=()):
    """The good engine, linked with more objects, each given as (source, flags...)."""
    objects = [toolchain.compile_object(compiler, *KEEP_FRAMES, "-g")]
    objects += [toolchain.compile_object(compiler, "-g", *flags, source=s) for s, *flags in parts]
    return toolchain.link(compiler, objects, *ldflags, name=name)


def callers(count, prefix="step", name="steps.c"):
    """A source file with `count` functions that each make two calls."""
    body = "".join(
        f"int {prefix}{i}(int x) {{ return next(x + {i}) * next(x); }}\n" for i in range(count)
    )
    return toolchain.source_file("int next(int);\n" + body, name)


def app(path="app.apk", abi="arm64-v8a", *libraries, **options):
    """An APK with stripped copies of the libraries."""
    return make_apk(path, {f"lib/{abi}/{lib.name}": stripped(lib) for lib in libraries}, **options)


def copy(source, path):
    return shutil.copyfile(source, write(path, b""))
