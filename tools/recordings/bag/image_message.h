#pragma once

#include "marvio/config/gray_image.h"
#include "marvio/tools/recordings/bag/messages.h"

namespace marvio {

// The grey values of an Image or CompressedImage, with the contract of ReadGrayImage(). `name`
// stands for the message in texts. Throws BagDamage if the message is shorter than it says, and
// InputError for an encoding that is not a camera's.
GrayImage DecodeImageMessage(MessageReader message, MessageType type, const std::string& name,
                             cv::Size size);

// The same for an Image whose fields are at hand.
GrayImage DecodeRawImage(const ImageFormat& format, std::string_view data, const std::string& name,
                         cv::Size size);

}  // namespace marvio
