/** Chooses an aircraft's shape: by its type, else by its engines, else by the category that it broadcasts. Pure. */
import type { Traits } from "./plane.ts";
import type { ShapeName } from "./shapes.ts";

/** Patterns of ICAO type designators, with spaces between them. */
const TYPES: Partial<Record<ShapeName, string>> = {
  four_jet:
    "A34[2356] A388 B74[1-8DRS] BLCF A124 IL(62|76|86|96) C17 C5M? K35[ER] E3[CT]F E6 [CR]135 B703 DC8. B52",
  heavy: "A30[6B] A310 A33. A35. A3ST B76. B77. B78. MD11 DC10 L101",
  airliner: "A3(18|19|20|21) A(19|20|21)N B73. B3[789X]M B75. BCS[13] E(170|75[LS]|19[05]|275|29[05]) " +
    "SU95 C919 P8 E737 E390 B46[123] RJ(70|85|1H)",
  regional_jet: "CRJ. E1[34]5 E45X B712 B72[12] MD[89]. DC9. F(28|70|100) AJ27 T1[35]4",
  business_jet:
    "C25. C5[0-6][0-9X] C6[58][0A] C7[05]0 GLF. GL(EX|[578]T) GA[4-8]C G(150|280) GALX CL(30|35|60) LJ.. " +
    "FA(10|20|50|[678]X) F2TH F900 E(35L|5[05]P|545|550) H25. BE40 PC24 HDJT PRM1 SF50 EA50",
  four_turboprop: "C130 C30J A400 P3 AN12 DHC7 L188",
  turboprop:
    "AT[47][2-6] DH8. DHC6 SF34 SB20 JS[34]. BE(20|30|9.) B350 B190 D[23]28 F(27|50) SW[34] L410 C295 CN35 " +
    "C27J E120 P180 AN(2[468]|32) C4(25|41)",
  light_twin: "DA[46]2 BE(5[58]|76) PA(2[37]|3[014]|44) C(310|340|40[24]|414|421) P68 BN2P P06T",
  light:
    "C1[4578][0257] C2(0[5-8]|10) P28. P32. PA(18|2[248]|3[28]|46) SR2[02] S22T DA[24]0 DV20 DR40 M20. " +
    "BE3[356] RV\\d+ PC(12|21|6T|7|9) TBM. ULAC",
  helicopter: "EC\\d\\d AS(32|3B|50|55|65) A1[013468]9 R(22|44|66) B(06|105|212|407|412|429|505) " +
    "H(47|53S?|60|64|160|500) S(61|76|92) BK17 EH10 NH90 MI\\d+ LYNX PUMA EXPL G2CA UH1Y? GAZL GYRO UHEL",
  fighter:
    "F(4|5|14|15|16|18[HS]?|22|35) VF35 EUFI RFAL TOR MIR2 SB39 HAWK T38 A10 MG\\d\\d SU(2[457]|3\\d) " +
    "L39 L159 M346 HAR AJET",
  glider: "GLID",
  balloon: "BALL",
  airship: "SHIP",
  parachute: "PARA",
  drone: "Q[149] Q25 DRON UAV",
  vehicle: "GND GRND SERV EMER",
  obstacle: "TWR",
};

const TYPE_PATTERNS = Object.entries(TYPES).map(([name, patterns]) =>
  [name as ShapeName, new RegExp(`^(${patterns.replaceAll(" ", "|")})$`)] as const
);

/** These emitter categories say what an aircraft is, whatever engines it has. */
const KINDS: Record<string, ShapeName> = {
  A6: "fighter",
  A7: "helicopter",
  B1: "glider",
  B2: "balloon",
  B3: "parachute",
  B4: "light",
  B6: "drone",
  C1: "vehicle",
  C2: "vehicle",
  C3: "obstacle",
  C4: "obstacle",
  C5: "obstacle",
};

/** These emitter categories give only an aircraft's weight. */
const WEIGHTS: Record<string, ShapeName> = {
  A1: "light",
  A2: "business_jet",
  A3: "airliner",
  A4: "airliner",
  A5: "heavy",
};

type Build = Pick<Traits, "type" | "emitterCategory" | "engineCount" | "engineType">;

function byEngines({ emitterCategory, engineCount, engineType }: Build): ShapeName | undefined {
  const engines = engineCount ?? 1;
  if (engineType === "turboshaft") return "helicopter";
  if (engineType === "jet") {
    if (engines >= 4) return "four_jet";
    if (engines === 1) return "fighter";
    return ["A3", "A4", "A5"].includes(emitterCategory ?? "") ? undefined : "business_jet";
  }
  if (engineType !== "turboprop" && engineType !== "piston" && engineType !== "electric") return undefined;
  if (engines >= 4) return "four_turboprop";
  return engines === 1 ? "light" : engineType === "turboprop" ? "turboprop" : "light_twin";
}

/** Each type is matched once, since the map asks for every aircraft at every frame. */
const byType = new Map<string | null, ShapeName | undefined>([[null, undefined]]);

export function shapeOf(build: Build): ShapeName {
  const { type, emitterCategory } = build;
  if (!byType.has(type)) byType.set(type, TYPE_PATTERNS.find(([, pattern]) => pattern.test(type!))?.[0]);
  return byType.get(type) ?? KINDS[emitterCategory ?? ""] ?? byEngines(build) ??
    WEIGHTS[emitterCategory ?? ""] ??
    "unknown";
}
