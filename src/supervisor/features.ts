import type { Feature } from "../features/feature.js";
import { FEATURES, LAST_FEATURES } from "../features/index.js";
import { GATES } from "../landing/index.js";

const ALL = [...FEATURES, ...GATES, ...LAST_FEATURES] as const;

type Part = "options" | "followUpOptions" | "methods";
type Each<Key extends Part> = NonNullable<(typeof ALL)[number][Key]>;
type All<Union> = (Union extends unknown ? (each: Union) => void : never) extends (all: infer Both) => void
  ? Both
  : never;
type Merged<Key extends Part> = { [Name in keyof All<Each<Key>>]: All<Each<Key>>[Name] };

export const features = ALL as readonly Feature[];

/** That part of every feature and gate, as one object. */
export function ofAllFeatures<Key extends Part>(part: Key): Merged<Key> {
  const entries = features.flatMap((feature) => Object.entries(feature[part] ?? {}));
  return Object.fromEntries(entries) as Merged<Key>;
}
