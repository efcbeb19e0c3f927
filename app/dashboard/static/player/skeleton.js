// Drawing people. The less sure a joint is, the fainter it and its bones; a doubtful one is hollow.

const LIMBS = [
  ["neck", "shoulder", "elbow", "wrist"],
  ["pelvis", "hip", "knee", "ankle", "toe"],
];
const CHAINS = [
  ["pelvis", "neck", "head"],
  ...["left", "right"].flatMap((side) =>
    LIMBS.map(([root, ...joints]) => [root, ...joints.map((joint) => `${side}_${joint}`)]),
  ),
];
const BONES = CHAINS.flatMap((chain) => chain.slice(1).map((joint, index) => [chain[index], joint]));
const DOUBTFUL = 0.5;
const TAG_HEIGHT = 18;

const opacity = (confidence) => (confidence > 0 ? 0.2 + 0.8 * confidence : 0);

/** `points` are [x, y] on the canvas, in the order of the moment's `joint_names`. */
export function drawSkeleton(context, points, { joint_names, confidence }, colour, thickness) {
  context.save();
  context.strokeStyle = context.fillStyle = colour;
  context.lineWidth = thickness;
  for (const bone of BONES) {
    const [from, to] = bone.map((name) => joint_names.indexOf(name));
    context.globalAlpha = opacity(Math.min(confidence[from], confidence[to]));
    context.beginPath();
    context.moveTo(...points[from]);
    context.lineTo(...points[to]);
    context.stroke();
  }
  context.lineWidth = thickness / 2;
  points.forEach((point, joint) => {
    context.globalAlpha = Math.sqrt(opacity(confidence[joint]));
    context.beginPath();
    context.arc(...point, thickness * (joint_names[joint] === "head" ? 2.2 : 1.25), 0, 2 * Math.PI);
    if (confidence[joint] < DOUBTFUL) context.stroke();
    else context.fill();
  });
  context.restore();
}

/** An outline round a box, with `label` on a tag above it. */
export function drawBox(context, [left, top, width, height], colour, label, emphasised) {
  context.save();
  context.strokeStyle = context.fillStyle = colour;
  context.lineWidth = emphasised ? 2.5 : 1.25;
  context.beginPath();
  context.roundRect(left, top, width, height, 4);
  context.stroke();
  if (label) {
    context.font = `600 12px ${getComputedStyle(document.body).fontFamily}`;
    const [x, y] = [Math.max(left, 0), Math.max(top - TAG_HEIGHT - 2, 0)];
    context.beginPath();
    context.roundRect(x, y, context.measureText(label).width + 10, TAG_HEIGHT, 4);
    context.fill();
    context.fillStyle = "#10151f";
    context.fillText(label, x + 5, y + 13);
  }
  context.restore();
}
