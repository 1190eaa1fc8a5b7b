# The third stage: whole close-ups at the size of detection, with no mosaic.
epochs: 7
learning_rate: 0.001
frozen_layers: 5
window: 224
late_share: 0
crop_shares: {rice: 0.3, sesame: 0.45, soy: 0.25}
augmentation: {zoom: [0.85, 1.25], mosaic: 0, paste: 0.2, glare: 0.4, occlusion: 0.15}
seed: 1
