"""The peer for cropped clips. It runs in MediaPipe's own environment, so it imports nothing of ours.

Prints a line once its model is loaded, then takes a path a line and answers with the count of frames.
"""

import sys

import cv2
import mediapipe
import numpy as np

cv2.setNumThreads(1)
with mediapipe.solutions.pose.Pose(model_complexity=1) as pose:
    blank = np.zeros((128, 64, 3), np.uint8)
    pose.process(blank)
    print(flush=True)
    for line in sys.stdin:
        video, count = cv2.VideoCapture(line.rstrip("\n")), 0
        while (frame := video.read())[0]:
            pose.process(cv2.cvtColor(frame[1], cv2.COLOR_BGR2RGB))
            count += 1
        pose.process(blank)  # forgets the person, far more cheaply than `reset`
        print(count, flush=True)
