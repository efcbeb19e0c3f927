// 3D poses on a floor, turned by dragging or with the arrow keys.

import { blankContext, h } from "../lib/dom.js";
import { clamp } from "../lib/format.js";
import { drawSkeleton } from "./skeleton.js";

const VIEW_M = 2.3;
const EYE_M = 6;
const FLOOR_M = -0.95; // below the pelvis
const APART_M = 0.95;
const RADIANS_PER_PX = 0.012;
const KEY_DRAGS = { ArrowLeft: [-15, 0], ArrowRight: [15, 0], ArrowUp: [0, -10], ArrowDown: [0, 10] };

/** `posesAt(time)` gives a list of {moment, colour}, which stand side by side. A null moment is not drawn. */
export function poseViewer(clock, posesAt) {
  let [yaw, pitch] = [0.6, 0.2];
  function turn(right, down) {
    yaw += RADIANS_PER_PX * right;
    pitch = clamp(pitch + RADIANS_PER_PX * down, -0.4, 1.4);
    clock.repaint();
  }
  let grip;
  const canvas = h("canvas.pose", {
    tabindex: 0,
    role: "application",
    "aria-label": "3D pose. Drag it, or press the arrow keys, to turn it.",
    onpointerdown: (event) => {
      canvas.setPointerCapture(event.pointerId);
      grip = event;
    },
    onpointermove: (event) => {
      if (!canvas.hasPointerCapture(event.pointerId)) return;
      turn(event.clientX - grip.clientX, event.clientY - grip.clientY);
      grip = event;
    },
    onkeydown: (event) => {
      if (!(event.key in KEY_DRAGS)) return;
      event.preventDefault();
      turn(...KEY_DRAGS[event.key]);
    },
  });

  clock.repaintOnResize(canvas);
  clock.watch((time) => {
    const context = blankContext(canvas);
    const poses = posesAt(time);
    const { clientWidth, clientHeight } = canvas;
    const scale = Math.min(clientHeight / VIEW_M, clientWidth / (APART_M * (poses.length + 0.3)));
    poses.forEach(({ moment, colour }, index) => {
      const centre = clientWidth / 2 + scale * APART_M * (index - (poses.length - 1) / 2);
      const place = (point) => {
        const [x, y] = project(point, yaw, pitch);
        return [centre + scale * x, 0.46 * clientHeight - scale * y];
      };
      drawFloor(context, place);
      if (moment) drawSkeleton(context, moment.pose.map(place), moment, colour, Math.max(scale / 45, 2));
    });
  });
  return canvas;
}

/** Metres right and up on the screen, for a point with Y up and Z towards the viewer. */
function project([x, y, z], yaw, pitch) {
  const [right, near] = [x * Math.cos(yaw) + z * Math.sin(yaw), z * Math.cos(yaw) - x * Math.sin(yaw)];
  const [up, depth] = [
    y * Math.cos(pitch) - near * Math.sin(pitch),
    near * Math.cos(pitch) + y * Math.sin(pitch),
  ];
  return [right, up].map((length) => (length * EYE_M) / (EYE_M - depth));
}

function drawFloor(context, place) {
  const edgeM = 0.3;
  context.strokeStyle = "#ffffff30";
  context.beginPath();
  for (const at of [-1, -0.5, 0, 0.5, 1].map((share) => share * edgeM)) {
    context.moveTo(...place([at, FLOOR_M, -edgeM]));
    context.lineTo(...place([at, FLOOR_M, edgeM]));
    context.moveTo(...place([-edgeM, FLOOR_M, at]));
    context.lineTo(...place([edgeM, FLOOR_M, at]));
  }
  context.stroke();
}
