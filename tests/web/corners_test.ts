import assert from "node:assert/strict";
import { cornersText, editableRingsOf, MAX_EDITED_CORNERS, readCorners } from "../../web/areas/corners.ts";

Deno.test("an outline with as many corners as the editor names can be reshaped, and a larger one cannot", () => {
  const ringsWith = (count) => {
    const corners = Array.from({ length: count }, (_, at) => [at / 1_000, (at / 1_000) ** 2]);
    return editableRingsOf({ geometry: { type: "Polygon", coordinates: [[...corners, corners[0]]] } });
  };
  assert.equal(ringsWith(MAX_EDITED_CORNERS)?.[0].length, MAX_EDITED_CORNERS + 1);
  assert.equal(ringsWith(MAX_EDITED_CORNERS + 1), null);
});

Deno.test("corners are typed with the latitude first, and a wrong line is named", () => {
  const corners = [[-0.46, 51.47], [2.55, 49]];
  assert.equal(cornersText(corners), "51.47, -0.46\n49, 2.55");
  assert.deepEqual(readCorners(cornersText(corners)), { corners, error: null });
  assert.match(readCorners("51.47, -0.46\n\n91, 0").error, /^line 3 must be/);
});
