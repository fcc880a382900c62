"""The preflight rules. A finding that blocks keeps the pilot's switch from engaging."""

from collections.abc import Iterator
from typing import Literal

from skytrack.messages.flight import Finding
from skytrack.settings import Settings
from skytrack.settings.flight import SAFE_FLOOR_M, LimitSettings

LEAST_CAMERA_HZ = 4.0
LONGEST_CAMERA_DELAY_S = 0.4
LEAST_FREE_GB = 1.0
TILT_TOLERANCE_DEG = 8.0


def judged(
    name: str,
    good: bool,
    detail: str,
    remedy: str,
    verdict: Literal["blocks", "warning"] = "blocks",
) -> Finding:
    return Finding(name, "ok", detail) if good else Finding(name, verdict, detail, remedy)


def camera_findings(rate_hz: float, delay_s: float, problem: str) -> Iterator[Finding]:
    yield judged(
        "camera",
        not problem and rate_hz >= LEAST_CAMERA_HZ,
        problem or f"{rate_hz:.0f} frames a second",
        "Check camera.source, the cable and the lens cap, and use 15 frames a second or more.",
    )
    if not problem:
        yield judged(
            "camera delay",
            delay_s <= LONGEST_CAMERA_DELAY_S,
            f"{delay_s * 1000:.0f} ms",
            "Turn off the camera's buffering and B-frames, or lower its resolution.",
        )


def subject_finding(settings: Settings) -> Finding:
    size_m = settings.subject.size_m
    return judged(
        "subject size",
        size_m is not None,
        f"{size_m:g} m" if size_m else "not given, so the aircraft stands farther off",
        "Set subject.size_m to its span if it flies, or else to its height.",
        "warning",
    )


def tilt_finding(settings: Settings, advised_deg: float) -> Finding:
    """For a fixed camera and a subject on the ground."""
    tilt_deg, distance_m = settings.camera.tilt_deg, settings.follow.distance_m
    return judged(
        "camera tilt",
        abs(tilt_deg - advised_deg) <= TILT_TOLERANCE_DEG,
        f"{tilt_deg:g}° down, where {advised_deg:g}° suits {distance_m:g} m",
        f"Mount it {advised_deg:g}° down and set camera.tilt_deg, or change follow.distance_m.",
        "warning",
    )


def ground_finding(has_rangefinder: bool) -> Finding:
    """For a subject that flies."""
    detail = "measured" if has_rangefinder else "taken to rise only where the subject climbs"
    remedy = "Among hills, keep the subject's height above the ground, or fit a rangefinder."
    return judged("ground", has_rangefinder, detail, remedy, "warning")


def disk_finding(free_gb: float, folder: str) -> Finding:
    detail = f"{free_gb:.1f} GB free for {folder}"
    remedy = "Copy old flights off the aircraft, or set recorder.folder."
    return judged("disk", free_gb >= LEAST_FREE_GB, detail, remedy, "warning")


def lens_finding(settings: Settings, problem: str) -> Finding:
    remedy = "Run `skytrack calibrate lens` in the mode that you fly, and set camera.calibration."
    if problem:
        return Finding("calibration", "blocks", problem, remedy)
    file = settings.camera.calibration
    detail = str(file or f"none: range rests on camera.hfov_deg, {settings.camera.hfov_deg:g}°")
    return judged("calibration", file is not None, detail, remedy, "warning")


def gimbal_finding(reporting: bool) -> Finding:
    detail = "reports its attitude" if reporting else "no fresh attitude"
    return judged("gimbal", reporting, detail, "Check gimbal.kind, gimbal.url and the wiring.")


def detector_finding(known_picture: Finding, problem: str) -> Finding:
    remedy = "Check the detector's settings and its runtime."
    return Finding("detector", "blocks", problem, remedy) if problem else known_picture


def people_finding(limits: LimitSettings, finds_people: bool) -> Finding:
    floor = f"a floor of {limits.floor_m:g} m"
    if limits.floor_m >= SAFE_FLOOR_M:
        return Finding("bystanders", "ok", f"{floor} keeps 5 m from anyone standing, seen or not")
    raise_it = f"Raise limits.floor_m to {SAFE_FLOOR_M:g}"
    if finds_people:
        detail = f"with {floor}, 5 m is kept only from people whom the camera has seen"
        return Finding("bystanders", "warning", detail, f"{raise_it}, or keep people away.")
    detail = f"with {floor} and no person detector, nothing keeps 5 m from people"
    return Finding("bystanders", "blocks", detail, f"{raise_it}, or run `skytrack models pull`.")


def recording_finding(simulated: bool) -> Finding:
    """For a video file in place of a camera."""
    detail = "a video file, " + ("on a simulated aircraft" if simulated else "on a real aircraft")
    return judged("camera source", simulated, detail, "Set camera.source to the aircraft's camera.")
