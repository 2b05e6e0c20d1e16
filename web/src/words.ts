// Numbers, times and names as people read them.

import { now } from "./data/client";
import type { Milestone, Real } from "./data/documents";

export const short = (commit: string): string => (/^[0-9a-f]{40,}$/.test(commit) ? commit.slice(0, 8) : commit);
export const spaced = (name: string): string => name.replaceAll("_", " ");
export const capital = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1);
export const whole = (count: number): string => count.toLocaleString("en-US");
export const counted = (count: number, noun: string): string => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;

export function figure(value: Real | null | undefined, digits = 4): string {
  if (value == null) return "–";
  if (typeof value === "string") return value;
  const size = Math.abs(value);
  if (size !== 0 && (size < 1e-3 || size >= 1e12)) return value.toExponential(1);
  return size >= 1000 ? whole(Math.round(value)) : String(Number(value.toPrecision(digits)));
}

export function move(before: Real | undefined, after: Real | undefined): string {
  const percent = (100 * (Number(after) - Number(before))) / Math.abs(Number(before));
  const ends = `${figure(before)} → ${figure(after)}`;
  if (!Number.isFinite(percent) || percent === 0) return ends;
  return `${ends} (${percent > 0 ? "+" : "−"}${Math.abs(percent).toFixed(Math.abs(percent) < 10 ? 1 : 0)}%)`;
}

export function duration(seconds: number): string {
  if (seconds < 59.5) return `${seconds.toFixed(seconds < 9.95 ? 1 : 0)}\u00a0s`;
  const [large, small, count] =
    seconds < 3599.5 ? ["min", "s", Math.round(seconds)] : ["h", "min", Math.round(seconds / 60)];
  return `${Math.floor(count / 60)} ${large}${count % 60 === 0 ? "" : ` ${count % 60} ${small}`}`;
}

/** With no `to`, it counts until now. It is never negative, even if clocks differ. */
export const secondsBetween = (from: string, to: string | null): number =>
  Math.max(0, ((to ? Date.parse(to) : now()) - Date.parse(from)) / 1000);

/** The unit in which this many GPU-hours are not a row of zeros, and how many of it make an hour. */
export function gpuUnit(hours: number): [name: string, inAnHour: number] {
  if (hours >= 1 || hours === 0) return ["GPU-hours", 1];
  return hours >= 1 / 60 ? ["GPU-minutes", 60] : ["GPU-seconds", 3600];
}

export const amount = (value: number): string =>
  value >= 100 ? whole(Math.round(value)) : String(Number(value.toFixed(1)));

export function gpuTime(hours: Real): string {
  const [name, inAnHour] = gpuUnit(Number(hours));
  return `${amount(Number(hours) * inAnHour)} ${name}`;
}

const dayFormat = new Intl.DateTimeFormat("en-GB", { day: "numeric", month: "short" });
const yearFormat = new Intl.DateTimeFormat("en-GB", { day: "numeric", month: "short", year: "numeric" });
const clockFormat = new Intl.DateTimeFormat("en-GB", { timeStyle: "short" });

export function day(time: string | number): string {
  const date = new Date(time);
  return (date.getFullYear() === new Date().getFullYear() ? dayFormat : yearFormat).format(date);
}

export const moment = (time: string): string => `${day(time)}, ${clockFormat.format(new Date(time))}`;

export const range = (from: Milestone, to: Milestone): string =>
  from.commit === to.commit ? short(to.commit) : `${short(from.commit)}..${short(to.commit)}`;

const metricNames: Partial<Record<string, string>> = {
  tps: "Throughput, tokens/s",
  peak_mem_gib: "Peak memory, GiB",
  peak_allocated_gib: "Peak memory of the fullest rank, GiB",
  peak_gpu_mem_gib: "Peak GPU memory as sampled, GiB",
  peak_host_mem_gib: "Peak host memory, GiB",
  last_loss: "Final loss",
  grad_norm: "Median gradient norm",
  step_time_s: "Step time, s",
  duration_s: "Duration, s",
  all_reduce_busbw_gbps: "All-reduce bandwidth, GB/s",
  all_to_all_busbw_gbps: "All-to-all bandwidth, GB/s",
};
export const metricName = (metric: string): string => metricNames[metric] ?? metric;

export const distinct = (names: readonly string[]): string[] => [...new Set(names)].filter(Boolean).sort();
