# The last stage: rice replanted from its masks, at close to the scale of detection.
epochs: 6
learning_rate: 0.0015
frozen_layers: 3
window: [192, 288]
keep_start: 0.5
late_share: 0
crop_shares: {rice: 0.5, sesame: 0.25, soy: 0.25}
augmentation: {zoom: [0.88, 1.15], stretch: 1.08, mosaic: 0, paste: 0.15, glare: 0.45, occlusion: 0.15, centre_on_plant: 0.5}
seed: 2
