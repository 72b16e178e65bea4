"""Gradle scripts, in Groovy and Kotlin."""

import pytest
from support.configs import config, configs, project, refusal, where, written

GROOVY = """plugins { id 'com.android.application' }
def common = ['-fa', "-f${tuning}"]
common << '-fb'
android {
    ndkVersion '27.1.1'
    flavorDimensions 'price', 'store'
    defaultConfig {
        minSdkVersion rootProject.ext.lowest
        ndk { abiFilters 'x86_64' }
        externalNativeBuild.cmake.cFlags(*common)
    }
    productFlavors {
        free { dimension 'price'; externalNativeBuild { cmake { cFlags '-ffree' } } }
        paid { dimension 'price' }
        play { dimension 'store'; externalNativeBuild { cmake { cFlags '-fplay' } } }
    }
    buildTypes {
        release { externalNativeBuild { cmake { cFlags '-fomit-frame-pointer',
                                                       '-frelease' } } }
        profile {
            initWith release
            externalNativeBuild { cmake { arguments '-DPROFILE=ON' } }
        }
    }
    externalNativeBuild { cmake { path file('src/CMakeLists.txt') } }
}
"""
KOTLIN = """plugins { id("com.android.application") }
val tuning: String by project
val common = mutableListOf<String>("-fa", "-f$tuning") + "-fb"
android {
    flavorDimensions += listOf("price", "store")
    defaultConfig {
        minSdk = libs.versions.min.sdk.get().toInt()
        ndk.abiFilters.add("x86_64")
        externalNativeBuild { cmake { cFlags.addAll(common) } }
    }
    productFlavors {
        create("free") { dimension = "price"; externalNativeBuild.cmake.cFlags += "-ffree" }
        register("paid") { dimension = "price" }
        create("play") { dimension = "store"; externalNativeBuild.cmake { cFlags("-fplay") } }
    }
    buildTypes {
        getByName("release") {
            externalNativeBuild { cmake { cFlags += listOf("-fomit-frame-pointer", "-frelease") } }
        }
        val profile by creating {
            initWith(getByName("release"))
            externalNativeBuild { cmake { arguments += "-DPROFILE=ON" } }
        }
    }
    externalNativeBuild { cmake { path = file("$projectDir/src/CMakeLists.txt") } }
}
"""
AROUND = {
    "settings.gradle": "include ':app', ':java'\n",
    "build.gradle": "buildscript { ext { lowest = 26 } }\n",
    "gradle.properties": "# comment\ntuning = tuned\n",
    "gradle/libs.versions.toml": '[versions]\nmin-sdk = "26"\n',
    "java/build.gradle": "android { }\n",
    "app/src/CMakeLists.txt": "project(game C)\nadd_library(game SHARED a.c)\nif(PROFILE)\n"
    "  target_compile_options(game PRIVATE -fno-omit-frame-pointer)\nendif()\n",
}


@pytest.mark.parametrize("name, text", [("build.gradle", GROOVY), ("build.gradle.kts", KOTLIN)])
def test_a_variant_merges_its_layers_and_its_cmake_project(tmp_path, name, text):
    settings = project(tmp_path, {**AROUND, f"app/{name}": text})
    game = config(settings, "--variant", "freePlayProfile")
    flags = game["units"][0]["flags"]
    expected = (
        "-fa -ftuned -fb -fplay -ffree -fomit-frame-pointer -frelease -fno-omit-frame-pointer"
    )
    assert written(flags) == expected.split()
    assert where(flags, "-fomit-frame-pointer") == (name, 18)
    assert (game["output"], game["abi"], game["min_sdk"]) == ("libgame.so", "x86_64", 26)
    by_default = {c["variant"]: c["frame_pointers"] for c in configs(tmp_path / "app" / name)}
    assert by_default == {"freePlayRelease": "omitted", "paidPlayRelease": "omitted"}
    assert "paidPlayProfile" in refusal(settings, "--variant", "absent")


def test_ndk_build_gets_the_flags_and_the_abis(tmp_path):
    script = """android {
        defaultConfig { externalNativeBuild { ndkBuild { cFlags '-fomit-frame-pointer' } } }
        splits { abi { enable true; reset(); include 'x86' } }
        externalNativeBuild { ndkBuild { path 'jni/Android.mk' } } }"""
    makefile = (
        "LOCAL_PATH := $(call my-dir)\ninclude $(CLEAR_VARS)\nLOCAL_MODULE := game\n"
        "LOCAL_SRC_FILES := a.c\ninclude $(BUILD_SHARED_LIBRARY)\n"
    )
    game = config(project(tmp_path, {"build.gradle": script, "jni/Android.mk": makefile}))
    assert (game["module"], game["abi"]) == ("game", "x86")
    assert where(game["units"][0]["flags"], "-fomit-frame-pointer") == ("build.gradle", 2)


@pytest.mark.parametrize(
    "more, expected",
    [
        ('cFlags "-DSTAMP=${stamp()}"', "kept"),
        ("if (System.getenv('CI')) cFlags '-Wall'", "kept"),
        ("if (false) { cFlags '-g' } else if (true) cFlags '-fomit-frame-pointer'", "omitted"),
        ("cFlags moreFlags()", "unknown"),
        ("if (project.hasProperty('fast')) { cFlags '-fomit-frame-pointer' }", "unknown"),
        ("['-fomit-frame-pointer'].each { cFlags it }", "unknown"),
    ],
)
def test_only_what_can_change_the_answer_makes_it_unknown(tmp_path, more, expected):
    script = f"""android.defaultConfig.externalNativeBuild.cmake {{
        cFlags '-fno-omit-frame-pointer'
        {more}
    }}"""
    found = config(project(tmp_path, {"build.gradle": script}), "--abi", "x86")
    assert found["frame_pointers"] == expected


@pytest.mark.parametrize(
    "text, cause",
    [
        ("android {", "never closed"),
        ("x = 'a", "never closed"),
        ("/* a", "never closed"),
        ("f(]", "to match"),
        ("apply from: 'build.gradle'", "cycle"),
        ("def a = 'x'" + "; a += a" * 40, "without end"),
    ],
)
def test_bad_input_names_its_line(tmp_path, text, cause):
    message = refusal(project(tmp_path, {"build.gradle": f"\n{text}\n"}))
    assert "build.gradle:2: " in message and cause in message
